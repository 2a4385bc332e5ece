import io
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from voxtally import FormatError
from voxtally.formats.text import MAX_LINE_CHARACTERS, iter_lines, read_text

WESTERN = ["Télé 2", "JOÃO: Não é", "¿Qué?", "Ich weiß…", "ANDRÉ\xa0: « été…\xa0»", "Nããããão", "Þórður 5 €", "é"]


def both_ways(data, encoding=None):
    streamed = "".join(iter_lines(data, encoding))
    assert read_text(data, encoding) == streamed
    return streamed


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize("text", WESTERN)
def test_text_comes_back_as_typed(text, encoding):
    assert both_ways(text.encode(encoding)) == text


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf16_needs_no_byte_order_mark(encoding):
    assert both_ways("1\n张三".encode(encoding)) == "1\n张三"


def test_the_first_accent_may_come_late_and_joined_files_may_differ():
    plain = "a.wav,One\n" * 20_000
    assert both_ways(f"{plain}Télé\n".encode("cp1252") + "Zoë".encode()) == f"{plain}Télé\nZoë"


@pytest.mark.parametrize(
    ("text", "encoding"), [("Анна: Привет", "cp1251"), ("こんにちは", "cp932"), ("张三你好", "gbk")]
)
def test_another_script_needs_its_encoding_named(text, encoding):
    with pytest.raises(FormatError, match="Name its encoding"):
        read_text(text.encode(encoding))
    assert both_ways(text.encode(encoding), encoding) == text


def test_an_open_file_stays_open_and_needs_only_read():
    file = io.BytesIO("é\r\nb".encode("cp1252"))
    assert list(iter_lines(file)) == ["é\r\n", "b"]
    file.seek(0)
    assert list(iter_lines(SimpleNamespace(read=file.read))) == ["é\r\n", "b"]


def test_a_file_that_is_read_whole_may_be_one_long_line():
    assert len(read_text(b"a" * 2 * MAX_LINE_CHARACTERS)) == 2 * MAX_LINE_CHARACTERS


@given(st.text("aZ é张ЖÃ©€😀\n"), st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))
def test_unicode_is_never_taken_for_anything_else(text, encoding):
    assert both_ways(text.encode(encoding)) == text
