import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from pyannote.core import Annotation, Segment, Timeline
from pyannote.metrics.identification import IdentificationErrorRate

from voxtally.evaluation.timelines import compare_timelines, score_timelines


def _timelines(*labels):
    def lay_out(parts):
        ends = [sum(length for length, _ in parts[: index + 1]) for index in range(len(parts))]
        return [((end - length) / 100, end / 100, label) for end, (length, label) in zip(ends, parts, strict=True)]

    return st.lists(st.tuples(st.integers(1, 300), st.sampled_from(labels)), min_size=1, max_size=12).map(lay_out)


def _speech(stretches):
    annotation = Annotation()
    for start, end, label in stretches:
        if label in ("female", "male", "unsure"):
            annotation[Segment(start, end)] = label
    return annotation


@given(_timelines("female", "male", "music", "overlap", "unscored"), _timelines("female", "male", "unsure", "noise"))
def test_ier_equals_pyannotes(reference, found):
    assume(_speech(reference))
    left_out = Timeline([Segment(start, end) for start, end, label in reference if label in ("overlap", "unscored")])
    theirs = IdentificationErrorRate()(
        _speech(reference), _speech(found), uem=left_out.gaps(Segment(0, 99)), detailed=True
    )
    ours = score_timelines([compare_timelines(reference, found)])
    assert ours.ier.value == pytest.approx(theirs["identification error rate"])
    for mine, name in ((ours.missed, "missed detection"), (ours.false_alarm, "false alarm")):
        assert mine.value == pytest.approx(theirs[name] / theirs["total"], abs=1e-9)


def test_share_error_is_the_root_mean_square_over_files():
    reference = [(0, 5, "female"), (5, 10, "male")]
    files = [compare_timelines(reference, [(0, cut, "female"), (cut, 10, "male")]) for cut in (2, 9)]
    assert score_timelines(files).share_error.value == pytest.approx(((0.3**2 + 0.4**2) / 2) ** 0.5)


def test_speech_of_no_stated_gender_accepts_any_voice():
    scores = score_timelines([compare_timelines([(0, 4, "speech")], [(0, 2, "male"), (2, 3, "unsure")])])
    assert (scores.ier.value, scores.heard_as_speech.value, scores.share_error) == (0.25, 0.75, None)


def test_both_genders_at_once_are_left_out():
    scores = score_timelines([compare_timelines([(0, 6, "female"), (4, 10, "male")], [(0, 10, "male")])])
    assert (scores.seconds, scores.ier.value) == (8, 0.5)


def test_a_file_without_speech_has_only_false_speech():
    scores = score_timelines([compare_timelines([], [(0, 1, "unsure"), (1, 10, "music")])])
    assert (scores.ier, scores.false_speech.value) == (None, pytest.approx(0.1))
