"""How data sets name their columns, and spell genders and ages."""

import re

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
)
SPEAKER = ("client_id", "speaker", "speaker_id", "spk", "spk_id", "spkid")
DECLARED = ("gender", "sex", "label", "class")
ADULT_AGE = 16

# Whole values only, since "female" contains "male". Other answers are never folded into these.
_GENDERS = dict.fromkeys(("female", "f", "females", "woman", "women", "female_feminine"), "female")
_GENDERS |= dict.fromkeys(("male", "m", "males", "man", "men", "male_masculine"), "male")
_OTHER_ANSWERS = {"", "other", "non-binary", "transgender", "intersex", "do_not_wish_to_say", "unknown", "na", "n/a"}
_CHILDREN = re.compile(r"teen|child|kid|bab(y|ies)|infant|toddler|minor|\b(boy|girl)")
_BELOW = re.compile(r"<(?!=)|under|below|less than|younger than")
_PER_YEAR = {"m": 12, "w": 52, "d": 365}


def gender_of(declared: str) -> str | None:
    """`female`, `male`, or None if the value names neither."""
    return _GENDERS.get(declared.strip().casefold())


def is_other_answer(declared: str) -> bool:
    """Whether it is a proper answer that belongs to neither class, or none at all, and so is no slip of the pen."""
    return declared.strip().casefold() in _OTHER_ANSWERS


def is_adult(age: str | float | None) -> bool:
    """True if the age is unknown or at least 16. A range counts by its lower end, and "under 18" may be a child."""
    text = "" if age is None else str(age).strip().casefold()
    if not (found := re.search(r"(\d{1,4})(?:[.,]\d+)?(?:\s*(?:-|to)\s*\d+)?\s*(mo|mth|we|wk|day)?", text)):
        return not _CHILDREN.search(text)
    if text.startswith("-"):  # Such as -1, for unknown.
        return True
    years = int(found[1]) / _PER_YEAR.get((found[2] or "y")[0], 1)
    return years > 20 if _BELOW.search(text) else years >= ADULT_AGE
