import json

import pytest
from corpora import SUFFIXES
from hypothesis import given
from hypothesis import strategies as st

from voxtally.results import SEGMENT_LABELS, SPEECH_LABELS

SEGMENTS = [{"start": 0, "end": 1, "label": "female"}, {"start": 1, "end": 4, "label": "male"}]


@pytest.mark.parametrize("output_format", SUFFIXES)
def test_an_untouched_timeline_exports_as_segment_writes_it(client, dialogue, output_format):
    files = {"file": ("a talk.wav", dialogue)}
    document = client.post("/api/segment", files=files).json()
    exported = client.post("/api/export", params={"format": output_format}, json=document)
    assert exported.text == client.post("/api/segment", files=files, data={"format": output_format}).text


def test_totals_are_worked_out_anew(client):
    document = client.post("/api/export?format=json", json={"segments": SEGMENTS, "female_share": 0.9}).json()
    assert (document["female_share"], document["seconds"]["male"]) == (0.25, 3)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"start": 2}, "segment 1 must start where"),
        ({"end": 0.5}, "start < end"),
        ({"end": 1e300}, "start < end"),
        ({"label": "=cmd()"}, "segment 1 must have a label"),
        ({"female_probability": 7}, "between 0 and 1"),
    ],
)
def test_a_broken_timeline_is_refused(client, change, cause):
    answer = client.post("/api/export", json={"segments": [SEGMENTS[0], SEGMENTS[1] | change]})
    assert answer.status_code == 422
    assert cause in answer.json()["detail"]


def test_only_the_first_of_many_faults_is_examined(client):
    answer = client.post("/api/export", json={"segments": [{"start": 0, "end": 1}] * 9, "model": {"a": 1, "b": 2}})
    assert [fault.partition(":")[0] for fault in answer.json()["detail"].split("; ")] == ["model.a", "segments.0.label"]


def test_broken_json_is_refused_with_its_place(client):
    answer = client.post("/api/export", content='{"segments": x}', headers={"Content-Type": "application/json"})
    assert answer.json()["detail"] == "The body is not valid JSON: Expecting value, at character 13."


_JSON = st.recursive(
    st.none() | st.floats() | st.integers() | st.text(st.characters(codec=None), max_size=5) | st.just(10**400),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["end", "male", "\ud800"]), inner),
    max_leaves=4,
)


@given(
    st.sampled_from(["segments", "path", "model", "settings", "damaged_seconds", *SEGMENTS[0], "female_probability"]),
    _JSON,
    st.sampled_from(list(SUFFIXES)),
)
def test_any_json_gets_a_file_or_a_refusal(client, field, value, output_format):
    body = json.dumps({"segments": [SEGMENTS[0] | {field: value}], field: value})
    headers = {"Content-Type": "application/json"}
    assert client.post(f"/api/export?format={output_format}", content=body, headers=headers).status_code in (200, 422)


def test_json_keeps_what_the_model_had_heard(client):
    originals = [SEGMENTS[1] | {"label": "female", "female_probability": 0.7}]
    body = {"segments": SEGMENTS, "corrected_from": originals}
    assert client.post("/api/export?format=json", json=body).json()["corrected_from"] == originals
    assert "corrected_from" not in client.post("/api/export?format=json", json={"segments": SEGMENTS}).json()


def test_the_server_knows_which_labels_a_format_loses(client):
    kept = client.get("/api/info").json()["format_labels"]
    assert kept["json"] == kept["csv"] == kept["textgrid"] == list(SEGMENT_LABELS)
    assert set(SEGMENT_LABELS) - set(kept["ina"]) == set(SPEECH_LABELS) - {"female", "male"}
    assert kept["rttm"] == list(SPEECH_LABELS)
