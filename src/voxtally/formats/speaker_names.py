"""The ways in which the text of a cue names its speakers."""

import html
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from voxtally.speaker_results import Turn

_VOICE_TAG = re.compile(r"<v(?:\.[^\s<>]*)?\s([^<>]+)>")
_MARKUP = re.compile(r"<[^<>]*>|\{\\[^{}]*\}")
_DASHES = "-\u2010\u2013\u2014"
_NAMED = re.compile(
    r"\[(?P<certain>[^\[\]]{1,60})\]\s*[:\uff1a]"
    r"|[\[【](?P<bracketed>[^\[\]】]{1,40})[\]】]"
    r"|(?P<plain>[^\W\d][^:\uff1a\[\]()\uff08!?\"“”;。、\uff0c\uff01\uff1f…♪]{0,39}?)"
    r"(?: ?[(\[\uff08][^()\[\]]{1,40}[)\]\uff09])?\s?[:\uff1a](?!\d\d\b|//)"
)
_NUMBERED = re.compile(r"(speaker|spk)[ _-]?\w{1,4}", re.IGNORECASE)
_SOUND = re.compile(r"(\[[^\[\]]*\]|\([^()]*\)|[♪♫\s-])+")
_SOUND_WORD = re.compile(
    r"\w{3,}ing\b|\b(applau|laugh|chuckl|giggl|sigh|gasp|groan|grunt|scream|shout|whisper|cough|sniff|cheer|slam"
    r"|inaudib|indistinct|unintellig|crosstalk|silenc|nois|m[uú]si[ckq]|gunshot|footstep|explosion|thunder|foreign)"
    r"|\b(cries|sobs|yells|rings|beeps?|knocks?|doors?|phone|clears|pause|softly|sound|audio)\b"
    r"|\b(risas?|risos|rires?|lacht)\b|[笑音声]|^(?-i:[A-Z]+ [A-Z]+S)$",  # The last is for "DOG BARKS".
    re.IGNORECASE,
)
_PARTICLE = re.compile(r"a[flv]|bin|d[aeiou]|das|de[lnr]|della|dos|el?|ibn|l[ae]|of|te[nr]|v[ao]n|y|zu")
# What opens a sentence before a colon, in the commonest languages of subtitles.
_NOT_NAMES = frozenset(
    """
    actually advice again also and answer anyway attention basically breaking but careful caution chapter conclusion
    correction danger date day episode example fact finally first five four hello here hey hi hint honestly however
    idea imagine important lesson listen location look meaning meanwhile news next no note notice now number oh ok okay
    one option part please plus previously problem ps question quote reason remember reminder repeat result right rule
    second see seriously simple so solution sorry source step subject subtitles summary then think third three
    time tip title today tomorrow tonight translation truth two update wait warning watch well yeah yes yesterday
    atención aviso bueno cuidado dime ejemplo escucha escuchen mira nota oye pregunta primero recuerda respuesta
    atenção escuta escute exemplo lembre-se olha olhe ouça pergunta resposta
    alors bref écoute écoutez exemple regarde regardez remarque réponse voici voilà
    achtung antwort beispiel erstens frage hinweis hör schau vorsicht zweitens ascolta attenzione guarda senti
    внимание вопрос итак например ответ помни послушай слушай смотри 注意 提示 警告 例如 比如 记住 问题
    """.split()  # noqa: SIM905
)
_OF_A_SENTENCE = re.compile(r"\b(is|are|was|said|says|this|that|what)\b|^I\b.|[说說道问問是]$", re.IGNORECASE)
_SPARSE_FROM_CUES = 20


def describes_sound(text: str) -> bool:
    return bool(_SOUND.fullmatch(_MARKUP.sub("", text)))


def with_speakers(cues: Sequence[Turn]) -> Iterator[Turn]:
    """The cues, each with the speakers that its text names if it had none."""
    found = [[] if cue.speakers or cue.describes_sound else list(_names_in(cue.text or "")) for cue in cues]
    counts = Counter(_key(name) for names in found for name, _ in names)
    named = sum(any(name for name, _ in names) for names in found)
    # Where cues hardly ever name anyone, a word that stands before a colon just once is part of the sentence.
    is_sparse = len(cues) >= _SPARSE_FROM_CUES and named < len(cues) / 10
    for cue, names in zip(cues, found, strict=True):
        kept = tuple(name for name, is_doubtful in names if not (is_sparse and is_doubtful and counts[_key(name)] == 1))
        if any(kept):
            yield replace(cue, speakers=kept)
        else:
            yield replace(cue, describes_sound=True) if not cue.speakers and describes_sound(cue.text or "") else cue


def spelled_alike(turns: Iterable[Turn]) -> Iterator[Turn]:
    """Typed names that differ only in case, spacing or apostrophes get their first spelling."""
    first: dict[str, str] = {}
    for turn in turns:
        names = tuple(dict.fromkeys(first.setdefault(_key(name), name) for name in turn.speakers))
        yield turn if names == turn.speakers else replace(turn, speakers=names)


def is_name(words: str) -> bool:
    """True of "ANNA", "Dr. Lee", "Anna de Vries" and "speaker 2", but not of "Listen" or "Here is the thing"."""
    if _NUMBERED.fullmatch(words):
        return True
    parts = [part for part in words.split() if not _PARTICLE.fullmatch(part)]
    if not 0 < len(parts) <= 4 or words.count(",") > 1 or _OF_A_SENTENCE.search(words):
        return False
    if any(re.sub(r"^(al-|el-|d['\u2019])", "", part)[:1].islower() for part in parts):
        return False
    if unicodedata.east_asian_width(words[0]) == "W" and len(words) > (10 if re.search("[·・ァ-ヶ]", words) else 5):
        return False
    common = [part.strip(",.#").casefold() in _NOT_NAMES or part.strip("#.").isdigit() for part in parts]
    return not all(common) and not (common[0] and parts[0][-1] in ",.")


def _key(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).replace("\u2019", "'").casefold().split())


def _names_in(text: str) -> Iterator[tuple[str, bool]]:
    """Each name, or "" for someone who has none, and whether it may be an ordinary word."""
    if tagged := _VOICE_TAG.findall(text):
        yield from ((html.unescape(name).strip(), False) for name in tagged)
        return
    lines = [
        html.unescape(line).strip("\u200e\u200f\u202a\u202b\u202c \t") for line in _MARKUP.sub("", text).split("\n")
    ]
    has_begun = runs_on = False
    for index, line in enumerate(lines):
        spoken = line.lstrip(f"{_DASHES}> \t")
        name, is_doubtful = _name_of(spoken, index + 1 < len(lines))
        if name and not (is_doubtful and runs_on and spoken == line):
            yield name, is_doubtful
        elif not spoken or _SOUND.fullmatch(spoken):
            continue
        elif spoken != line or not has_begun:  # A dash opens the line of someone else.
            yield "", False
        has_begun, runs_on = True, not name and (line[-1].isalpha() or line[-1] == ",")


def _name_of(line: str, has_more_lines: bool) -> tuple[str, bool]:
    if not (named := _NAMED.match(line)):
        return "", False
    name = named[named.lastgroup or 0].strip()
    if named["certain"] or _NUMBERED.fullmatch(name):
        return name, False
    if named["bracketed"]:
        if _SOUND_WORD.search(name) or not is_name(name):  # As in "[laughs] ANNA: No."
            rest = _NAMED.match(after := line[named.end() :].lstrip())
            return _name_of(after, has_more_lines) if rest and rest["plain"] else ("", False)
        return (name, True) if has_more_lines or not _SOUND.fullmatch(line) else ("", False)
    return (name, " " not in name and not name.isupper()) if is_name(name) else ("", False)
