"""A recipe's options, and where its results go. Only a run with no options rewrites the docs."""

import argparse
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from corpus import ROOT

from voxtally import UtteranceSettings, VoxtallyError
from voxtally.evaluation.intervals import Estimate
from voxtally.formats.registry import write_rows
from voxtally.storage.outputs import write_whole

sys.path.append(str(ROOT / "benchmarks"))
from measure import table
from pages import publish

IMAGES = ROOT / "docs" / "images"
_WORK = ROOT / "build" / "papers"


@dataclass(frozen=True)
class Run:
    given: dict[str, Any]  # The options that were given.
    work: Path

    @classmethod
    def of_arguments(cls, description: str, **options: str) -> "Run":
        """Each keyword is an option and its help. `quick` is a flag, and the others take a value."""
        parser = argparse.ArgumentParser(description=description, argument_default=argparse.SUPPRESS)
        for name, text in options.items():
            parser.add_argument(f"--{name}", help=text, action="store_true" if name == "quick" else "store")
        parser.add_argument("--work", type=Path, default=_WORK, help="Where other files go. Default: build/papers.")
        given = vars(parser.parse_args())
        sys.excepthook = _explain
        return cls(given, given.pop("work"))

    @property
    def is_for_docs(self) -> bool:
        return not self.given

    def source(self, option: str, usual: Path) -> Path | None:
        """The data that an option names. The docs' own is used only where `--data` is not given."""
        return self.given.get(option, None if "data" in self.given else usual)

    def budget(self, settings: UtteranceSettings) -> UtteranceSettings:
        return replace(settings, width=4, epochs=1, epoch_clips=12) if "quick" in self.given else settings

    def publish(self, page: str, name: str, header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
        if self.is_for_docs:
            publish(ROOT / "docs" / page, name, table(header, rows))
        else:
            print(f"\n{name}\n\n{table(header, rows)}")

    def write_table(self, name: str, rows: list[dict[str, Any]]) -> Path:
        with write_whole(self.work / name) as file:
            write_rows(rows, list(rows[0]), file, "csv")
        return self.work / name


def _explain(kind: type[BaseException], error: BaseException, trace: Any) -> None:
    if isinstance(error, VoxtallyError):
        print(f"Error: {error}\nName your own data with --data. See --help.", file=sys.stderr)
    else:
        sys.__excepthook__(kind, error, trace)


def percent(estimate: Estimate) -> str:
    return format(estimate, ".1%").replace("%", "")


def name_of(manifest: Path) -> str:
    """Such as `dev/speech`."""
    return f"`{Path(manifest).absolute().parent.name}/{Path(manifest).stem}`"
