"""The two classes, as data sets spell them."""

# Whole values only, since "female" contains "male". Other answers are never folded into these.
_IS_FEMALE = dict.fromkeys(("female", "f", "females", "woman", "women", "female_feminine"), True)
_IS_FEMALE |= dict.fromkeys(("male", "m", "males", "man", "men", "male_masculine"), False)


def is_female(label: str) -> bool | None:
    """None if the label names neither class."""
    return _IS_FEMALE.get(label.strip().casefold())


def class_name(female: bool) -> str:
    return "female" if female else "male"
