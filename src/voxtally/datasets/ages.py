"""Who counts as an adult. Children's voices do not follow adult patterns, so they are scored apart."""

import re

ADULT_AGE = 16


def is_adult(age: str | float | None) -> bool:
    """True if the age is unknown or at least 16, and not `teens`. A range counts by its lower end."""
    text = "" if age is None else str(age).strip().lower()
    years = re.match(r"\d{1,3}", text)
    return int(years[0]) >= ADULT_AGE if years else text not in ("teens", "teen", "child")
