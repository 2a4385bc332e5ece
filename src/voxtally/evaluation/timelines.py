"""Scores of timelines against references, on 10 ms frames with no collar."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from voxtally.evaluation.intervals import Estimate, Statistic, bootstrap
from voxtally.results import SPEECH_LABELS, Segment

FRAME_SECONDS = 0.01
# In a reference, `speech` and `unsure` are speech of no stated gender, so any speech label is right there.
FEMALE, MALE, OTHER_SPEECH, NON_SPEECH, _UNSCORED = range(5)
CLASS_NAMES = ("female", "male", "unsure", "non-speech")
_REFERENCE_NAMES = ("female", "male", "speech", "non-speech")
_CLASS_OF_LABEL = dict.fromkeys((*SPEECH_LABELS, "speech"), OTHER_SPEECH) | {"female": FEMALE, "male": MALE}
_CLASS_OF_LABEL |= {"overlap": _UNSCORED, "unscored": _UNSCORED}


Segments = Iterable[Segment | tuple[float, float, str]]


@dataclass(frozen=True, slots=True)
class TimelineScores:
    """Rates are shares from 0 to 1, with intervals over files, and None where the references do not define them."""

    files: int
    seconds: float  # Scored.
    ier: Estimate | None  # The sum of the next three, which are shares of the reference's speech.
    missed: Estimate | None
    false_alarm: Estimate | None
    wrong_label: Estimate | None
    female_recall: Estimate | None
    male_recall: Estimate | None
    heard_as_speech: Estimate | None  # Of the reference's speech.
    false_speech: Estimate | None  # Of the reference's non-speech.
    share_error: Estimate | None  # Root mean square over files.
    confusion: dict[str, dict[str, float]]  # Seconds by reference, then found.


def compare_timelines(reference: Segments, found: Segments) -> np.ndarray:
    """Seconds shaped (reference class, found class), in the order of CLASS_NAMES.

    Gaps and other labels are non-speech. Left out are stretches that the reference calls `overlap` or `unscored`,
    and those where it has both genders at once.
    """
    spans = [_in_frames(reference), _in_frames(found)]
    edges = np.union1d([0], np.concatenate(spans)[:, :2])
    true, said = (_classes_between(edges, part) for part in spans)
    frames = np.zeros((_UNSCORED + 1, _UNSCORED))
    np.add.at(frames, (true, np.where(said == _UNSCORED, OTHER_SPEECH, said)), np.diff(edges))
    return frames[:_UNSCORED] * FRAME_SECONDS


def _in_frames(segments: Segments) -> np.ndarray:
    """Rows of first frame, end frame and class. A frame belongs to the stretch that holds its centre."""
    plain = (item if isinstance(item, tuple) else (item.start, item.end, item.label) for item in segments)
    rows = np.array([(start, end, _CLASS_OF_LABEL.get(label, NON_SPEECH)) for start, end, label, *_ in plain], float)
    rows = rows.reshape(-1, 3)
    rows[:, :2] = np.ceil(rows[:, :2].clip(0) / FRAME_SECONDS - 0.5 - 1e-6)
    return rows


def _classes_between(edges: np.ndarray, spans: np.ndarray) -> np.ndarray:
    def covered(kind: int) -> np.ndarray:
        starts, ends = np.sort(spans[spans[:, 2] == kind, :2], axis=0).T
        return np.searchsorted(starts, edges[:-1], "right") > np.searchsorted(ends, edges[:-1], "right")

    female, male = covered(FEMALE), covered(MALE)
    conditions = [covered(_UNSCORED) | (female & male), female, male, covered(OTHER_SPEECH)]
    return np.select(conditions, [_UNSCORED, FEMALE, MALE, OTHER_SPEECH], NON_SPEECH)


def share_error(seconds: np.ndarray) -> float:
    """The found less the true female share of one file; NaN if the reference names no gender.

    Where no gender was found at all, the found share counts as one half.
    """
    true, found = seconds[:OTHER_SPEECH].sum(axis=1), seconds[:, :OTHER_SPEECH].sum(axis=0)
    if not true.any():
        return math.nan
    return float((found[FEMALE] / found.sum() if found.any() else 0.5) - true[FEMALE] / true.sum())


def timeline_statistics(comparisons: Sequence[np.ndarray]) -> dict[str, Statistic]:
    """From the results of `compare_timelines`, one for each file."""
    seconds = np.reshape(comparisons, (-1, len(CLASS_NAMES), len(CLASS_NAMES)))

    def ratio(part: np.ndarray, whole: np.ndarray, power: float = 1.0) -> Statistic:
        return lambda weights: (weights @ part / (weights @ whole)) ** power

    true = seconds.sum(axis=2)
    speech = true[:, :NON_SPEECH].sum(axis=1)
    missed, false = seconds[:, :NON_SPEECH, NON_SPEECH].sum(axis=1), seconds[:, NON_SPEECH, :NON_SPEECH].sum(axis=1)
    wrong = seconds[:, [FEMALE, FEMALE, MALE, MALE], [MALE, OTHER_SPEECH, FEMALE, OTHER_SPEECH]].sum(axis=1)
    shares = np.array([share_error(file) for file in seconds])
    return {
        "ier": ratio(missed + false + wrong, speech),
        "missed": ratio(missed, speech),
        "false_alarm": ratio(false, speech),
        "wrong_label": ratio(wrong, speech),
        "female_recall": ratio(seconds[:, FEMALE, FEMALE], true[:, FEMALE]),
        "male_recall": ratio(seconds[:, MALE, MALE], true[:, MALE]),
        "heard_as_speech": ratio(speech - missed, speech),
        "false_speech": ratio(false, true[:, NON_SPEECH]),
        "share_error": ratio(np.nan_to_num(shares) ** 2, ~np.isnan(shares), 0.5),
    }


def score_timelines(comparisons: Sequence[np.ndarray]) -> TimelineScores:
    """Pool the results of `compare_timelines`, one for each file."""
    files, totals = range(len(comparisons)), sum(comparisons, np.zeros((len(CLASS_NAMES),) * 2))
    rows = zip(_REFERENCE_NAMES, totals.round(2).tolist(), strict=True)
    return TimelineScores(
        files=len(files),
        seconds=round(float(totals.sum()), 2),
        confusion={name: dict(zip(CLASS_NAMES, row, strict=True)) for name, row in rows},
        **{name: bootstrap(statistic, files) for name, statistic in timeline_statistics(comparisons).items()},
    )
