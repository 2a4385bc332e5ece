import json
import statistics

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import ROOT

from voxtally.analysis.conversation import pool_conversations, turn_taking


def document(labels, *marks):
    return {
        "speakers": [{"speaker": name, "label": label} for name, label in labels.items()],
        "cues": [{"start": start, "end": end, "speaker": name, "speaker_label": "any"} for start, end, name in marks],
    }


@pytest.mark.parametrize(
    ("marks", "lengths"),
    [
        ([(0, 2, "A"), (2.5, 4, "A"), (3, 5, "A")], [5]),
        ([(0, 2, "A"), (4, 5, "A")], [1, 2]),
        ([(0, 2, "A"), (2.1, 2.4, "B"), (2.5, 4, "A")], [1.5, 2]),
        ([(0, 2, "A"), (2.1, 2.4, None), (2.5, 4, "A")], [1.5, 2]),
        ([(0, 2, "A"), (1, 1.5, "B"), (2.5, 4, "A")], [4]),
        ([(1, 1, "A")], []),
    ],
)
def test_cues_join_into_a_turn_until_someone_else_speaks_or_a_long_pause(marks, lengths):
    assert sorted(turn_taking("AB", marks).turn_lengths["A"].elements()) == lengths


@pytest.mark.parametrize(
    ("marks", "expected"),
    [
        ([(4, 8, "B"), (0, 5, "A")], {("B", "A"): 1}),
        ([(0, 5, "A"), (4.9, 8, "B")], {}),
        ([(0, 5, "A"), (0, 8, "B")], {}),
        ([(0, 9, "A"), (2, 4, "B"), (4, 6, "B")], {("B", "A"): 1}),
        ([(0, 9, "A"), (2, 6, "B"), (3, 4, "C")], {("B", "A"): 1, ("C", "A"): 1, ("C", "B"): 1}),
    ],
)
def test_whoever_starts_later_talks_over_the_other(marks, expected):
    assert turn_taking("ABC", marks).talk_overs == expected


def test_recordings_add_up_by_label_although_they_share_names():
    first = document({"A": "female", "B": "male"}, (0, 1, "A"), (0.5, 4, "B"), (5, 7, "A"))
    second = document({"A": "male", "B": "female"}, (0, 9, "B"), (8, 10, "A"))
    pooled = pool_conversations([first, second]).to_dict()
    assert [tuple(row.values()) for row in pooled["labels"]] == [("female", 2, 3, 2, 0, 2), ("male", 2, 2, 2.75, 2, 0)]
    assert pooled["talk_overs"] == [{"label": "male", "over": "female", "count": 2}]


def test_a_result_of_the_first_release_adds_up_too():
    stored = json.loads((ROOT / "tests" / "fixtures" / "speakers-v1.json").read_text())
    rows = pool_conversations([stored]).rows()
    assert [tuple(row.values()) for row in rows] == [("female", 1, 1, 2.4, 0, 0), ("male", 0, 0, None, 0, 0)]


def test_another_document_is_refused():
    with pytest.raises(ValueError, match="not a whole result"):
        pool_conversations([{"speakers": ["A"], "cues": []}])


@given(st.lists(st.integers(1, 500), min_size=1))
def test_the_median_is_over_all_turns(lengths):
    pooled = pool_conversations(document({"A": "female"}, (0, length, "A")) for length in lengths)
    assert pooled.rows()[0]["median_turn_seconds"] == statistics.median(lengths)
