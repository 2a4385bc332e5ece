"""Praat's TextGrid. Its long and short text forms hold the same values, so one reader serves both."""

import re
from collections.abc import Iterator
from typing import IO

from voxtally.errors import FormatError
from voxtally.formats.segments import SPELLINGS
from voxtally.formats.speaker_names import is_name, spelled_alike
from voxtally.formats.text import check_order, parse_seconds
from voxtally.results import Segment, Timeline
from voxtally.speaker_results import Turn

SIGNATURE: re.Pattern[str] = re.compile(r'\A.{0,500}?File type\s*=\s*"ooTextFile', re.IGNORECASE | re.DOTALL)
TIER = "voice"
_OF_SPEAKERS = re.compile(rf"speakers?|spk|diari[sz]ation|{TIER}", re.IGNORECASE)
_CONTENTS = (
    "(word|phone|phoneme|syllable|sentence|utterance|segment|turn|text|transcript|transcription|translation|comment|note"
    "|event|noise|silence|overlap|ortho|default)s?"
)
_PAUSES = frozenset({"silent", "silence", "sil", "sp", "<sil>", "<p:>", "#", "_", "music", "noise"})
# A string, a number, or what stands between them: a comment, an index in brackets, or a word.
_TOKEN = re.compile(r'"(?P<text>(?:[^"]|"")*+)"|(?P<number>[-+.\d][^\s"]*)|![^\n]*|\[\s?\d*\s?\]|[^\s"=\[]+')


def parse(name: str, text: str) -> dict[str, list[Segment]]:
    """The labelled intervals of each interval tier."""
    tokens = (token for token in _TOKEN.finditer(text) if token.lastgroup)
    position = 0

    def take(kind: str) -> str:
        nonlocal position
        token = next(tokens, None)
        position = token.start() if token else len(text)
        if token is None or token.lastgroup != kind:
            raise ValueError(
                f"expected a {'quoted text' if kind == 'text' else kind}" if token else "the file ends early"
            )
        return token[kind].replace('""', '"')

    def intervals(count: int) -> Iterator[Segment]:
        for _ in range(count):
            start, end = check_order(parse_seconds(take("number")), parse_seconds(take("number")))
            if label := take("text").strip():
                yield Segment(start, end, label)

    tiers: dict[str, list[Segment]] = {}
    try:
        _, kind, _, _ = take("text"), take("text"), take("number"), take("number")
        if kind.casefold() != "textgrid":
            raise ValueError(f"this Praat file holds a {kind[:40]!r}, not a TextGrid")
        for _ in range(0 if "<absent>" in text[:500] else int(take("number"))):
            kind, tier, _, _, count = take("text"), take("text"), take("number"), take("number"), int(take("number"))
            if kind.casefold() == "intervaltier":
                tiers.setdefault(tier, []).extend(intervals(count))
            else:
                for _ in range(count):
                    take("number"), take("text")
    except ValueError as error:
        line = text.count("\n", 0, position) + 1
        raise FormatError(f"{name}, line {line}", error) from None
    return tiers


def read(name: str, text: str, tier: str | None) -> Iterator[tuple[None, Segment]]:
    tiers = parse(name, text)
    if tier is not None:
        suitable = [tier] if tier in tiers else []
    elif len(tiers) == 1 or TIER in tiers:
        suitable = [TIER if TIER in tiers else next(iter(tiers))]
    else:
        suitable = [key for key, spans in tiers.items() if any(one.label.casefold() in SPELLINGS for one in spans)]
    if len(suitable) != 1:
        found = ", ".join(map(repr, tiers)) or "none"
        raise FormatError(name, f"name the interval tier of voices {tier or TIER!r} (found: {found})")
    return ((None, segment) for segment in tiers[suitable[0]])


def read_turns(name: str, text: str, tier: str | None = None) -> Iterator[Turn]:
    """The labels of one tier name the speakers, or else each tier is a speaker and its labels are what they say."""
    tiers = {
        key: [span for span in spans if span.label.casefold() not in _PAUSES]
        for key, spans in parse(name, text).items()
    }
    if tier is not None and tier not in tiers:
        raise FormatError(name, f"there is no interval tier {tier!r} (found: {', '.join(map(repr, tiers)) or 'none'})")
    if tier is None:
        tier = next((key for key, spans in tiers.items() if _names_speakers(key, spans, len(tiers))), None)
    if tier is not None:
        return spelled_alike(Turn(span.start, span.end, (span.label,)) for span in tiers[tier])
    spoken: dict[str | None, list[Segment]] = {}
    for key, spans in tiers.items():
        if spans:
            spoken.setdefault(_speaker_of(key), spans)
    if len(spoken) > 1:
        spoken.pop(None, None)
    turns = (
        Turn(span.start, span.end, () if speaker is None else (speaker,), text=span.label)
        for speaker, spans in spoken.items()
        for span in spans
    )
    return iter(sorted(turns, key=lambda turn: turn.start))


def _names_speakers(tier: str, spans: list[Segment], tier_count: int) -> bool:
    if _OF_SPEAKERS.fullmatch(tier.strip()):
        return bool(spans)
    labels = {span.label for span in spans}
    are_short = all(len(label) < 3 or label[-1].isdigit() for label in labels)
    return tier_count == 1 and len(labels) > 1 and (are_short or len(labels) < len(spans)) and all(map(is_name, labels))


def _speaker_of(tier: str) -> str | None:
    """ELAN writes "words@Ann", and the Montreal Forced Aligner "Ann - words". A tier such as "words" is nobody's."""
    name = re.sub(rf"\s*[-_]\s*({_CONTENTS})$", "", tier.rpartition("@")[2].strip(), flags=re.IGNORECASE)
    return None if re.fullmatch(f"{_CONTENTS}|", name, re.IGNORECASE) else name


def write(timeline: Timeline, file: IO[str], source: str) -> None:
    # The grid starts at 0, so that it lines up with the whole sound. Praat refuses one of no length.
    spans = [Segment(segment.start, segment.end, segment.label) for segment in timeline] or [Segment(0, 0.001, "")]
    if spans[0].start:
        spans.insert(0, Segment(0, spans[0].start, ""))
    end = spans[-1].end
    file.write(
        f'File type = "ooTextFile"\nObject class = "TextGrid"\n\nxmin = 0\nxmax = {end}\ntiers? <exists>\nsize = 1\n'
        f'item []:\n    item [1]:\n        class = "IntervalTier"\n        name = "{TIER}"\n'
        f"        xmin = 0\n        xmax = {end}\n        intervals: size = {len(spans)}\n"
    )
    for number, span in enumerate(spans, 1):
        text = span.label.replace('"', '""')
        file.write(
            f"        intervals [{number}]:\n            xmin = {span.start}\n            xmax = {span.end}\n"
            f'            text = "{text}"\n'
        )
