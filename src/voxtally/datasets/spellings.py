"""How data sets name their columns, and spell genders and ages."""

import re
from collections.abc import Mapping
from functools import lru_cache
from unicodedata import normalize

from voxtally.formats.tables import MISSING

AUDIO = (
    "audio_filepath",
    "path",
    "audio",
    "audio_path",
    "file",
    "file_name",
    "filename",
    "filepath",
    "file_path",
    "wav",
    "audio.path",
    "audio_file_name",
)
SPEAKER = ("client_id", "speaker", "speaker_id", "spk", "spk_id", "spkid")
GENDER = ("gender", "sex", "speaker_gender")
DECLARED = (*GENDER, "label", "class")
AGE = ("age", "speaker_age", "age_group", "age_range", "age_years", "age_(years)")
ADULT_AGE = 16
OTHER = "other"  # A proper answer that belongs to neither class, and so is no slip of the pen.

GenderMap = Mapping[object, str] | str
"""What a data set's own values mean, as {0: "female", 1: "male"} or as "0=female,1=male"."""

# Whole values only, since "female" contains "male". Other answers are never folded into these.
_GENDERS = dict.fromkeys(("female", "f", "females", "woman", "women", "female_feminine"), "female")
_GENDERS |= dict.fromkeys(("male", "m", "males", "man", "men", "male_masculine"), "male")
CHILD_ANSWERS = {"girl": "female", "boy": "male", "child": OTHER, "children": OTHER, "kid": OTHER}
_OTHER_ANSWERS = {"other", "non-binary", "nonbinary", "non_binary", "transgender", "intersex", "diverse"}
_OTHER_ANSWERS |= {"do_not_wish_to_say", "prefer not to say"}
_NO_ANSWERS = (*MISSING, "unknown", "unspecified", "undefined")
_ANSWERS = _GENDERS | CHILD_ANSWERS | dict.fromkeys(_OTHER_ANSWERS, OTHER) | dict.fromkeys(_NO_ANSWERS, "")
_CHILDREN = re.compile(
    r"teen|child|kid|bab(y|ies)|infant|toddler|minor|newborn|adolesc|juvenile|pre-?school|\b(boy|girl)"
)
_BELOW = re.compile(r"[<≤]|under|below|less|younger|up to")
_PER_YEAR = {"m": 12, "w": 52, "d": 365}


def gender_of(declared: str) -> str | None:
    """`female`, `male`, or None if the value names neither."""
    return _GENDERS.get(declared.strip().casefold())


def answers_with(gender_map: GenderMap | None) -> dict[str, str]:
    """For each `answer_key` that is known: `female`, `male`, `other`, or "" where it stands for no answer."""
    if isinstance(gender_map, str):
        gender_map = {pair.rpartition("=")[0]: pair.rpartition("=")[2] for pair in gender_map.split(",")}
    own = {answer_key(str(key)): _ANSWERS.get(answer_key(str(value)), "") for key, value in (gender_map or {}).items()}
    if not (all(own) and all(own.values())):
        raise ValueError("A gender map gives values the meaning female, male or other, as in 0=female,1=male.")
    return _ANSWERS | own


@lru_cache(maxsize=256)
def answer_key(declared: str) -> str:
    # A data frame with gaps saves 1 as 1.0.
    return normalize("NFKC", declared).strip().casefold().removesuffix(".0").removesuffix(".")


def is_adult(age: str | float | None) -> bool:
    """True if the age is unknown or at least 16. A range counts by its lower end, and "under 18" may be a child."""
    text = "" if age is None else str(age).strip().casefold()
    if not (found := re.search(r"(\d{1,4})(?:[.,]\d+)?(?:\s*(?:[-\u2013]|to)\s*\d+)?[\s-]*(mo|mth|we|wk|day)?", text)):
        return not _CHILDREN.search(text)
    if text.startswith("-"):  # Such as -1, for unknown.
        return True
    years = int(found[1]) / _PER_YEAR.get((found[2] or "y")[0], 1)
    return years > 20 if _BELOW.search(text) else years >= ADULT_AGE


def is_known_adult(age: str) -> bool:
    """Whether the age is given, and is an adult's."""
    return is_adult(age) and bool(re.search(r"^[^-\d]*\d|ties|adult|senior|elder", age.casefold()))
