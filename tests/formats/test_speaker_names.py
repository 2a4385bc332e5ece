import pytest

from voxtally.formats.subtitles import parse


def speakers(*texts):
    cues = "".join(f"00:00:01,000 --> 00:00:02,000\n{text}\n\n" for text in texts)
    return [cue.speakers for cue in parse("film", cues)]


@pytest.mark.parametrize(
    "name",
    [
        *(
            "Ana",
            "JOÃO",
            "Anna de Vries",
            "Doe, Jane",
            "Seán O\u2019Brien",
            "Dr. Lee",
            "Jean-Luc",
            "MAN #2",
            "speaker 2",
        ),
        *(
            "Ursula von der Leyen",
            "Omar al-Bashir",
            "THE PRESIDENT",
            "Анна",
            "张三",
            "ジョン・スミス",
            "김민수",
            "प्रिया",
            "محمد",
        ),
    ],
)
@pytest.mark.parametrize(
    "form", ["{}: Hi", "{}\uff1a你好", "- {} : Hi", "<i>{}:</i>\nHi", ">> {} (V.O.): Hi", "[{}] Hi"]
)
def test_a_name_is_found_in_each_form(name, form):
    assert speakers(form.format(name)) == [(name,)]


@pytest.mark.parametrize(
    "text",
    [
        *("Listen: I'm here", "LISTEN: I'M HERE", "Look, John: no", "Step 1: stir", "Rule One: no", "Escucha: ven"),
        *("Here is the thing: no", "HERE IS THE THING: NO", "At 10:30", "See https://example.org", "他说\uff1a你好"),
        *(
            "[laughs] No",
            "[LAUGHS] No",
            "[Music] La",
            "[DOG BARKS] Down!",
            "[Crying]\nNo",
            "[in Spanish] Hola",
            "[Ana]",
        ),
        *("I went to see\nAnna: she was out", "- Yes?\n- No.", "Who? Me: no", "(sighs) Fine"),
    ],
)
def test_other_text_names_nobody(text):
    assert speakers(text) == [()]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("- Yes?\n- BOB: No.", ("", "BOB")),
        ("Yes?\nBOB: No.", ("", "BOB")),
        ("- ANA: Yes?\n- No.", ("ANA", "")),
        ("[door slams]\nBob: No,\nnot now.", ("Bob",)),
        ("[laughs] ANA: No", ("ANA",)),
        ("ANA: Yes?\n- [door slams]", ("ANA",)),
    ],
)
def test_a_cue_has_as_many_speakers_as_speak_in_it(text, expected):
    assert speakers(text) == [expected]


def test_spellings_of_one_name_are_one_speaker():
    found = speakers("DIANE: a", "Diane: b", "<v diane>c", "O'Neil: d", "O\u2019NEIL: e")
    assert found == [("DIANE",)] * 3 + [("O'Neil",)] * 2


def test_a_lone_word_is_no_name_where_cues_hardly_name_anyone():
    assert speakers("Ingredients: flour", "BOB: Hi", *["Hello"] * 30)[:2] == [(), ("BOB",)]
    assert speakers("Ana: Hi", *["Bob: Hello"] * 30)[0] == ("Ana",)
