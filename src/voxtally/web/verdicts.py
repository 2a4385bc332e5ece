"""How the page puts each label to its reader. One that is not named here needs only its title in `results.py`."""

from dataclasses import dataclass

from voxtally.results import CLIP_LABELS, LABELS

_TITLES = {"mixed": "Sounds like both", "no_speech": "No speech"}
_MEANINGS = {
    "child": "The model hears a young child's voice, which it counts as neither female nor male.",
    "unsure": "The model leans too little either way to call it. This is not a gender, nor a fault in the voice.",
    "mixed": "Some of it sounds clearly female to the model, and some clearly male.",
}


@dataclass(frozen=True)
class Verdict:
    name: str
    title: str
    meaning: str | None
    is_undecided: bool


def verdicts() -> list[Verdict]:
    return [
        Verdict(name, _TITLES.get(name) or LABELS[name].title, _MEANINGS.get(name), name == "unsure")
        for name in CLIP_LABELS
    ]
