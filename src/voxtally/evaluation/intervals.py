"""Bootstrap intervals. Whole speakers or files are drawn, since their clips are not independent."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

RESAMPLES = 1000
LEVEL = 0.95
Statistic = Callable[[np.ndarray], float]
"""Takes a weight for each row, and gives NaN where it is undefined."""


@dataclass(frozen=True, slots=True)
class Estimate:
    """A figure with its 95 % interval. There is none where all draws agree, which means too few groups."""

    value: float
    low: float | None = None
    high: float | None = None

    def __format__(self, spec: str) -> str:
        value = format(self.value, spec)
        return value if self.low is None else f"{value} ({self.low:{spec}} to {self.high:{spec}})"


def bootstrap(statistic: Statistic, groups: Sequence[Hashable], seed: int = 0) -> Estimate | None:
    """None where the statistic is undefined."""
    numbers: dict[Hashable, int] = {}
    group_of_row = np.array([numbers.setdefault(group, len(numbers)) for group in groups], int)
    rng, count = np.random.default_rng(seed), len(numbers)
    with np.errstate(invalid="ignore", divide="ignore"):
        value = float(statistic(np.ones(len(groups)))) if count else np.nan
        if not np.isfinite(value):
            return None
        if count == 1:
            return Estimate(value)
        draws = (np.bincount(rng.integers(count, size=count), minlength=count) for _ in range(RESAMPLES))
        values = np.array([statistic(draw.astype(float)[group_of_row]) for draw in draws])
    low, high = np.quantile(values[np.isfinite(values)], [(1 - LEVEL) / 2, (1 + LEVEL) / 2])
    return Estimate(value, float(low), float(high)) if low < high else Estimate(value)


def differences(
    base: Mapping[str, Statistic], other: Mapping[str, Statistic], groups: Sequence[Hashable]
) -> dict[str, Estimate]:
    """Each of the other's scores minus the base's. Both meet the same draws, so what is hard for both cancels out."""

    def difference(name: str) -> Estimate | None:
        return bootstrap(lambda weights: other[name](weights) - base[name](weights), groups)

    return {name: estimate for name in base if (estimate := difference(name))}
