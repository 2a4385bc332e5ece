"""The library's call that adds results up."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence

import numpy as np

from voxtally.batch.jobs import Outcome
from voxtally.errors import FormatError
from voxtally.results import SEGMENT_LABELS
from voxtally.speaker_results import Conversation
from voxtally.stats.audit.answers import Answers
from voxtally.stats.audit.estimates import ANSWERS, Estimate, estimate
from voxtally.stats.audit.folder import Fingerprint
from voxtally.stats.audit.strata import STRATA
from voxtally.stats.figures import Group, Key
from voxtally.stats.figures import Tally as Tally
from voxtally.stats.groups import Grouping
from voxtally.stats.metadata import Metadata, MetadataSource
from voxtally.stats.sources import DAMAGED, FAILED, UNNAMED, Results, open_results
from voxtally.stats.starts import Starts
from voxtally.stats.sums import (
    DIVIDED,
    LEFT_OUT,
    LEFT_OUT_TIME,
    MICROSECONDS,
    MOST_NAMED,
    RECORDINGS,
    ResultSums,
    Sums,
    View,
)
from voxtally.storage.locations import StrPath

FEWEST_ANSWERS = 30  # For a group's own corrected share.


def tally(
    results: Results,
    by: str | Sequence[str] = (),
    *,
    metadata: "MetadataSource | None" = None,
    time_pattern: str | None = None,
    date_order: str | None = None,
    start_time: str | None = None,
    schedule_times: str | None = None,
    audit: StrPath | None = None,
    encoding: str | None = None,
    on_file: Callable[[Outcome[None]], None] | None = None,
) -> Tally:
    """Add up speaking time from results, by group.

    Args:
        results: Files and folders of timelines, voxtally's or inaSpeechSegmenter's, verdicts, labelled manifests
            or speakers. Or such results themselves: one, a list, a mapping by name, or a batch's outcomes.
        by: Any of recording, folder, folder:N, hour, day, weekday, week, month, year, or a column.
            "channel=folder:1" gives a grouping another name.
        metadata: A table with a `path` column, and more columns to group by: CSV, TSV, .xlsx or a DataFrame.
        time_pattern: How paths spell their start time, such as "%Y-%m-%d/%H%M".
        date_order: "dmy", "mdy" or "ymd", for metadata whose dates fit more than one.
        start_time: When recordings begin whose date alone is known, such as "00:00".
        schedule_times: What a `start` or an `end` of 0:30 is in the metadata: "clock", "hours" or "minutes".
        audit: The folder of an audit of these results, whose answers correct the share.
        encoding: Of text that is neither Unicode nor Windows-1252.
        on_file: Called after each file, with its error if it has one.

    Raises:
        FormatError: If the groupings, the metadata or the audit do not fit the results. A result that cannot be read
            raises nothing: it is counted as missing, and named in `errors`.
    """
    by = tuple(dict.fromkeys([by] if isinstance(by, str) else by))
    names, groupings = [one.partition("=")[0] for one in by], [one.partition("=")[2] or one for one in by]
    table = None if metadata is None else Metadata(metadata, encoding)
    grouping = Grouping(groupings, table, Starts(table, time_pattern, date_order, start_time), schedule_times)
    answers = None if audit is None else Answers(os.fspath(audit))

    units = {name: one for name, one in zip(names, grouping.by, strict=True) if one in grouping.timed}
    series = tuple(place for place, name in enumerate(names) if name not in units)[:1]
    whole, alone = tuple(range(len(by))), {name: (place,) for place, name in enumerate(names)}
    days, hours = (*series, len(by)), (*series, len(by) + 1)
    views = list({(), whole, *alone.values(), *[days] * grouping.has_date, *[hours] * grouping.has_time})

    sums: Sums = defaultdict(Counter)
    conversations: defaultdict[tuple[View, Key], Conversation] = defaultdict(Conversation)
    models, errors, fingerprint, own_output = set[str](), [], Fingerprint(), ""
    failures, damaged = list[tuple[str, str]](), list[tuple[str, float]]()
    skipped = [os.fspath(one) for one in (metadata, answers and answers.path) if isinstance(one, str | os.PathLike)]
    for reader in open_results(results, skipped, encoding):
        found = ResultSums(reader, grouping, views, answers)
        for group, cell in found.sums.items():
            sums[group].update(cell)
        for group, conversation in found.conversations.items():
            conversations[group].add(conversation)
        if found.error:
            errors.append(found.error)
        elif found.sums[(), ()][RECORDINGS]:
            models |= reader.models or {UNNAMED}
        failures += found.failures[: MOST_NAMED - len(failures)]
        damaged += found.damaged[: MOST_NAMED - len(damaged)]
        fingerprint = fingerprint.adding(found.stratifier)
        if reader.is_own_output:
            own_output = reader.path
        elif on_file:
            on_file(Outcome(reader.path, None, found.error))
    if own_output and not sums[(), ()]:
        raise FormatError(own_output, "this is a tally or an audit, and there are no results beside it")
    if sums[(), ()][RECORDINGS]:
        grouping.check_use()
    if answers:
        answers.check(fingerprint)

    def groups_of(view: View) -> tuple[Group, ...]:
        is_audited = answers is not None and view not in (days, hours)
        groups = (
            _group(key, cell, is_audited, conversations.get((one, key)))
            for (one, key), cell in sums.items()
            if one == view
        )
        return tuple(sorted(groups, key=_natural))

    groups = groups_of(whole)
    subtotals = {name: groups if view == whole else groups_of(view) for name, view in alone.items()}
    total = _group((), sums[(), ()], answers is not None, conversations.get(((), ())))
    named = tuple(sorted(models)), tuple(errors), subtotals, tuple(failures), tuple(damaged)
    excerpts = answers.excerpts if answers else 0
    return Tally(tuple(names), groups, total, *named, excerpts, groups_of(days), groups_of(hours), units)


def _group(key: Key, found: Counter[Hashable], is_audited: bool, conversation: Conversation | None) -> Group:
    def seconds(name: str) -> float:
        return round(found[name] / MICROSECONDS, 3)

    counts = found[RECORDINGS], found[FAILED], found[LEFT_OUT]
    audit = _estimate(found, FEWEST_ANSWERS if key else 1) if is_audited else None
    times = {label: seconds(label) for label in SEGMENT_LABELS}
    return Group(
        key, times, *counts, seconds(LEFT_OUT_TIME), seconds(DAMAGED), audit, None if found[DIVIDED] else conversation
    )


def _estimate(found: Counter[Hashable], fewest_answers: int) -> Estimate:
    strata = range(len(STRATA))
    counts = np.array([[found[stratum, answer] for answer in ANSWERS] for stratum in strata])
    if counts.sum() < fewest_answers:
        return Estimate(int(counts.sum()))
    return estimate(np.array([found[stratum] for stratum in strata], float), counts)


def _natural(group: Group) -> list[str]:
    """So that 9 comes before 10."""
    return [re.sub(r"\d+", lambda number: number[0].zfill(20), value.casefold()) + value for value in group.key]
