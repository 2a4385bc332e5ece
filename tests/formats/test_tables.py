import csv
import io
import json

import pytest
from corpora import csv_rows
from hypothesis import given
from hypothesis import strategies as st

from voxtally import FormatError
from voxtally.formats import text
from voxtally.formats.registry import write_rows
from voxtally.formats.rows import guard, unguard
from voxtally.formats.tables import read_table

SAVED_WAYS = {
    "plain": b"path,seconds\n\xc3\xa9.wav,1.5\n",
    "excel": "\ufeffPath;Seconds\r\né.wav;1,5\r\n;\r\n".encode(),
    "unicode text": "path\tseconds\r\né.wav\t1.5\r\n".encode("utf-16"),
    "titled": 'My clips\n\n"path", "Seconds (s)",\n\n "é.wav", 1.5,\n'.encode(),
    "old mac": "path|seconds\ré.wav|1.5".encode(),
}


@pytest.mark.parametrize("way", SAVED_WAYS)
def test_a_table_reads_the_same_however_it_was_saved(way, tmp_path):
    (tmp_path / "table").write_bytes(SAVED_WAYS[way])
    assert [(row["path"], row.number("seconds")) for row in read_table(tmp_path / "table", ["path"])] == [
        ("é.wav", 1.5)
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("PK\3\4\0\0", "not a text file"),
        ("file,seconds\n", "no column 'path' .*'file'"),
        ("path,Path\na,b\n", "two columns"),
        ("path,seconds\na,1,2\n", "line 2: 3 cells"),
        ('path,seconds\n"a,1\nb,2\n', "line 2: a quote"),
        ('path,seconds\na,"1,234"\n', "line 2: .*decimal comma or a thousands mark"),
        ("path,seconds\na,inf\n", "line 2: 'inf' is not a number"),
        ("path\n" + "a" * text.MAX_LINE_CHARACTERS, "longer than the limit"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_table_gets_its_cause(content, cause, tmp_path):
    (tmp_path / "table.csv").write_text(content)
    with pytest.raises(FormatError, match=f"table.csv.*{cause}"):
        [(row["path"], row.number("seconds")) for row in read_table(tmp_path / "table.csv", ["path"])]


def test_tsv_quotes_span_tabs_and_lines_only_where_that_makes_a_row(tmp_path):
    texts = {"a": '"open', "b": 'shut"', "c": '"two\nlines"', "d": '"a\ttab"', "e": '"never shut'}
    (tmp_path / "table.tsv").write_text("path\ttext\n" + "".join(f"{key}\t{text}\n" for key, text in texts.items()))
    rows = list(read_table(tmp_path / "table.tsv", ["path"]))
    assert [row["text"] for row in rows] == ['"open', 'shut"', "two\nlines", "a\ttab", '"never shut']
    assert [(row.line, row.source[2:]) for row in rows] == list(zip((2, 3, 4, 6, 7), texts.values(), strict=True))


def test_a_file_past_the_size_limit_is_refused(tmp_path):
    with open(tmp_path / "huge.srt", "wb") as file:
        file.truncate(text.MAX_FILE_BYTES + 1)
    with pytest.raises(FormatError, match="larger than the limit"):
        text.read_text(tmp_path / "huge.srt")


@given(st.floats(0, text.MAX_SECONDS))
def test_seconds_are_read_back_exactly(seconds):
    assert text.parse_seconds(repr(seconds)) == text.parse_seconds(repr(seconds).replace(".", ",")) == seconds


@given(st.lists(st.text(st.sampled_from("=+-@'\",;\t\r\n aé"), min_size=1), min_size=1))
def test_any_text_survives_csv_and_none_is_a_formula(names):
    file = io.StringIO()
    write_rows([{"name": name, "size": -1.5} for name in names], ("name", "size"), file, "csv")
    rows = csv_rows(file.getvalue(), quoting=csv.QUOTE_MINIMAL)
    assert [(unguard(row["name"]), row["size"]) for row in rows] == [(name, "-1.5") for name in names]
    assert not any(row["name"].strip()[1:] and row["name"].lstrip()[0] in "=+-@" for row in rows)


def test_standard_input_keeps_its_name():
    assert guard("-") == "-"


def test_stray_bytes_and_terminal_codes_do_no_harm():
    row = {"path": "caf\udce9\x1b[2J\n"}
    as_json, as_table = io.StringIO(), io.StringIO()
    write_rows([row], ["path"], as_json, "json")
    write_rows([row], ["path"], as_table, "table")
    assert json.loads(as_json.getvalue().encode()) == [row]
    assert as_table.getvalue() == "path\ncaf\\udce9\\x1b[2J\\n\n"
