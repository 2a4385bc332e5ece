import json

from labelled import invoke
from support import FEMALE_CLIP, MALE_CLIP


def test_a_tree_explains_in_words_and_hertz():
    text = invoke("explain", FEMALE_CLIP, "--model", "tree").stdout
    (path,) = json.loads(invoke("explain", FEMALE_CLIP, "--model", "tree", "-f", "json").stdout)["tree_paths"]
    first = path["questions"][0]
    assert f"({first['feature']}) is {1000 * first['value']:.1f} Hz" in text


def test_a_network_explains_with_its_evidence_beside_the_pitch(tmp_path):
    header, *rows = invoke("explain", MALE_CLIP, "--step", 1).stdout.splitlines()[3:]
    assert header.split()[3:5] == ["evidence", "median_f0"] and len(rows) == 3
    assert float(rows[1].split()[3]) < 0 and rows[1].endswith("#|")
    assert invoke("explain", MALE_CLIP, "-o", tmp_path / "why.svg").exit_code == 0
    assert "<svg" in (tmp_path / "why.svg").read_text()
