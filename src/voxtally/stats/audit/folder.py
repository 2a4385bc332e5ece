"""An audit's folder: what was drawn, in audit.json, and the answers, in answers.csv."""

import json
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from voxtally.datasets.spellings import gender_of
from voxtally.errors import FormatError
from voxtally.formats.rows import join_cells, write_document
from voxtally.formats.spreadsheets import read_sheet
from voxtally.formats.tables import Row
from voxtally.formats.text import read_text
from voxtally.stats.audit.estimates import ANSWERS
from voxtally.stats.audit.strata import TICKS, Stratifier
from voxtally.storage.outputs import write_whole

FORMAT_VERSION = 1  # Another definition of the strata needs another version too.
PLAN, ANSWER_FILE, PAGE = "audit.json", "answers.csv", "index.html"
COLUMNS = ("excerpt", "path", "time", "answer")
_SPELLINGS = {spelling: answer for answer in ANSWERS for spelling in (answer, answer[0])} | {"": ""}
_EXCERPT = re.compile(r"excerpts/\d+-[0-9a-f]+\.wav")


class Fingerprint(NamedTuple):
    """Tells one set of results from another, wherever its folder lies."""

    recordings: int = 0
    ticks: int = 0
    digest: str = "0"

    def adding(self, result: Stratifier) -> "Fingerprint":
        digest = (int(self.digest, 16) + result.digest) % 2**128
        return Fingerprint(self.recordings + result.recordings, self.ticks + result.ticks, f"{digest:x}")

    def difference(self, drawn: "Fingerprint") -> str:
        then, now = (f"{one.recordings:,} recording(s) of {one.ticks / TICKS / 3600:,.2f} h" for one in (drawn, self))
        if then == now:
            return "this audit was drawn from other results, or the results have changed since"
        return f"this audit was drawn from other results: from {then}, and these are {now}"


class Excerpt(NamedTuple):
    file: str  # Below the folder. It is also the excerpt's name, since a spreadsheet may rewrite a number.
    recording: str  # As the results name it.
    path: str  # Of its audio, below the archive.
    time: float
    track: int | None
    channel: int | None

    @property
    def cells(self) -> tuple[str, str, float]:
        return self.file, self.path, self.time


@dataclass(frozen=True)
class Plan:
    """It holds none of the model's labels, so that a listener cannot come across them."""

    fingerprint: Fingerprint
    seed: int
    excerpts: tuple[Excerpt, ...]


def read_plan(folder: str) -> Plan:
    if not os.path.exists(path := os.path.join(folder, PLAN)):
        raise FormatError(folder, f"not the folder of an audit, since it has no {PLAN}", kind="missing")
    try:
        stored = json.loads(read_text(path))
        if stored["format_version"] > FORMAT_VERSION:
            raise FormatError(path, "made by a newer voxtally. Upgrade to open it.")
        excerpts = tuple(Excerpt(**one)._replace(time=float(one["time"])) for one in stored["excerpts"])
        if not all(_EXCERPT.fullmatch(one.file) for one in excerpts):  # Files are written under these names.
            raise ValueError
        return Plan(Fingerprint(**stored["voxtally_audit"]), int(stored["seed"]), excerpts)
    except (ValueError, LookupError, TypeError):
        raise FormatError(path, "the file is damaged") from None


def write_plan(folder: str, plan: Plan) -> None:
    header = {"voxtally_audit": plan.fingerprint._asdict(), "format_version": FORMAT_VERSION, "seed": plan.seed}
    with write_whole(os.path.join(folder, PLAN)) as file:
        write_document({**header, "excerpts": [one._asdict() for one in plan.excerpts]}, file)


def read_answers(path: str, plan: Plan) -> dict[Excerpt, Row]:
    """The row of each excerpt that has one. A table without the column `excerpt` is matched by path and time."""
    table = read_sheet(path, ["answer", ("excerpt", "time")])
    by_file = {one.file: [one] for one in plan.excerpts}
    by_moment: dict[tuple[str, int], list[Excerpt]] = {}
    for one in plan.excerpts:
        by_moment.setdefault((one.path, round(one.time * TICKS)), []).append(one)
    rows: dict[Excerpt, Row] = {}
    for row in table:
        if "excerpt" in table:
            named = by_file.get(row["excerpt"].lower().replace("\\", "/"))
        else:
            named = by_moment.get((row["path"], round((row.seconds("time") or 0) * TICKS)))
        if not named:
            raise FormatError(
                row.where, "this is none of the audit's excerpts. Are these the answers of another audit?"
            )
        excerpt = next((one for one in named if one not in rows), named[0])
        earlier, answer = answer_of(rows[excerpt]) if excerpt in rows else "", answer_of(row)
        if earlier and answer and earlier != answer:
            raise FormatError(row.where, f"line {rows[excerpt].line} gives this excerpt another answer")
        if not earlier:
            rows[excerpt] = row
    return rows


def answer_of(row: Row) -> str:
    """Empty if there is none yet."""
    answer = _SPELLINGS.get(row["answer"].casefold(), gender_of(row["answer"]))
    if answer is None:
        raise FormatError(row.where, f"the answer {row['answer'][:40]!r} is none of {', '.join(ANSWERS)}")
    return answer


def write_answers(path: str, plan: Plan, rows: Mapping[Excerpt, Row]) -> None:
    """A row for each excerpt, keeping the answers and any columns that the listener added."""
    table = next((row.table for row in rows.values()), None)
    added = {index: table.columns[index] for index, key in enumerate(table.keys) if key not in COLUMNS} if table else {}
    lines = [join_cells([*COLUMNS, *added.values()])]
    for one in plan.excerpts:
        row = rows.get(one)
        lines.append(join_cells([*one.cells, row and row["answer"], *(row and row.cells[index] for index in added)]))
    text = "".join(f"{line}\n" for line in lines)
    with write_whole(path, "wb") as file:  # Excel needs the mark to see that this is UTF-8.
        file.write(text.encode("utf-8" if text.isascii() else "utf-8-sig", "backslashreplace"))
