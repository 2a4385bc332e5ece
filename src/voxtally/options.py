"""Each choice that a user has, with its default, range and help. The command and the server are built from these."""

import inspect
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, TypeVar, get_args

LONGEST_MINIMUM = 30.0  # Seconds. The most that the shortest segment or pause can be set to.
CLIP_CONFIDENCE = 0.8  # Higher than a timeline's: in a tally, errors on short turns cancel, and abstentions do not.
_LATEST = 1e9
_Group = TypeVar("_Group", "Options", "Part", "Resources")


@dataclass(frozen=True)
class Option:
    help: str
    low: float | None = None
    high: float | None = None
    name: str = ""
    kind: type = str
    default: Any = None

    def check(self, value: Any) -> None:
        if value is None or self.low is None:
            return
        if not (self.low <= value <= (self.high or math.inf) and math.isfinite(value)):
            allowed = f"between {self.low:g} and {self.high:g}" if self.high else f"at least {self.low:g}"
            raise ValueError(f"{self.name} must be {allowed}, not {value}.")


def _option(default: Any, help_text: str, low: float | None = None, high: float | None = None) -> Any:
    return field(default=default, metadata={"option": Option(help_text, low, high)})


class _Checked:
    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            OPTIONS[name].check(value)


@dataclass(frozen=True)
class Options(_Checked):
    """How frames become answers."""

    min_segment: float = _option(0.2, "A segment of fewer seconds joins a neighbour.", 0, LONGEST_MINIMUM)
    min_pause: float = _option(1.0, "A pause of fewer seconds belongs to the speech around it.", 0, LONGEST_MINIMUM)
    confidence: float = _option(0.6, "Below this probability, the label is unsure.", 0.5, 1)
    singing: bool = _option(False, "Judge a singer's voice too. Otherwise singing is music.")


@dataclass(frozen=True)
class Part(_Checked):
    """What to read of a recording. Results are still timed from its start."""

    start: float = _option(0.0, "Begin at this second.", 0, _LATEST)
    end: float | None = _option(None, "Stop at this second.", 0, _LATEST)
    track: int | None = _option(
        None, "Which audio track to use, counted from 0. By default, the one that players play.", 0
    )
    channel: int | None = _option(None, "Use only this channel, counted from 0. By default, all are mixed.", 0)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.end is not None and self.end < self.start:
            raise ValueError(f"start and end must be seconds with 0 <= start <= end, not {self.start} and {self.end}.")


@dataclass(frozen=True)
class Resources(_Checked):
    """Where a batch runs."""

    jobs: int | None = _option(None, "Cores to use. By default, all.", 1)
    timeout: float | None = _option(
        None, "Give up a file that makes no progress for this many seconds. By default, 120 in a worker.", 0.001
    )
    scheduler: str | None = _option(None, "Run on the Dask scheduler at this address, or in this scheduler file.")


OPTIONS: dict[str, Option] = {
    one.name: replace(
        one.metadata["option"], name=one.name, kind=(*get_args(one.type), one.type)[0], default=one.default
    )
    for group in (Options, Part, Resources)
    for one in fields(group)
}
WHOLE = Part()


def options_of(call: Callable[..., Any]) -> list[Option]:
    """The options among a library call's keywords, with the defaults that they have there."""
    keywords = inspect.signature(call).parameters
    return [replace(OPTIONS[name], default=keyword.default) for name, keyword in keywords.items() if name in OPTIONS]


def pick(group: type[_Group], values: Mapping[str, Any]) -> _Group:
    """The group, from those of the values that are its options."""
    return group(**{one.name: values[one.name] for one in fields(group) if one.name in values})
