"""Runs of equal labels: choosing them, listing them, and removing the short ones."""

import heapq
from collections.abc import Callable

import numpy as np


def best_path(evidence: np.ndarray, switch_cost: np.ndarray | float) -> np.ndarray:
    """The flags that maximise the evidence under the true ones, less a cost at each change.

    This is Viterbi's algorithm for two states, where only the lead of one over the other matters.
    `switch_cost[i]` is the cost of a change between i - 1 and i.
    """
    if not len(evidence):
        return np.zeros(0, bool)
    costs = np.zeros(len(evidence))
    costs[:] = switch_cost
    lead, leads = 0.0, []
    for gain, cost in zip(evidence.tolist(), costs.tolist(), strict=True):
        lead = gain + (cost if lead > cost else -cost if lead < -cost else lead)
        leads.append(lead)
    # A flag is settled where its lead outweighs a change. The others follow the next settled one.
    ahead = np.array(leads)
    settled = np.append(np.flatnonzero(np.abs(ahead[:-1]) > costs[1:]), len(ahead) - 1)
    return np.repeat(ahead[settled] > 0, steps_since(settled, -1))


def run_starts(labels: np.ndarray) -> np.ndarray:
    return np.flatnonzero(np.concatenate([[True], labels[1:] != labels[:-1]])) if len(labels) else np.zeros(0, int)


def run_lengths(starts: np.ndarray, total: int) -> np.ndarray:
    return np.concatenate([starts[1:], [total]])[: len(starts)] - starts


def steps_since(positions: np.ndarray, origin: int) -> np.ndarray:
    """From each position back to the one before. `np.diff` is much slower on a short clip."""
    return positions - np.concatenate([[origin], positions[:-1]])


def absorb_short_runs(labels: np.ndarray, shortest: float, alike: Callable[[int, int], bool]) -> np.ndarray:
    """Give each run under `shortest`, shortest first, to a neighbour: one that is `alike`, else the longer."""
    starts = run_starts(labels)
    values, lengths = labels[starts].tolist(), run_lengths(starts, len(labels)).tolist()
    count = len(values)
    before, after = list(range(-1, count - 1)), list(range(1, count + 1))
    queue = sorted((length, run) for run, length in enumerate(lengths) if length < shortest)
    while queue:
        length, run = heapq.heappop(queue)
        neighbours = [other for other in (before[run], after[run]) if 0 <= other < count]
        if length != lengths[run] or not neighbours:
            continue
        values[run] = values[max(neighbours, key=lambda other: (alike(values[run], values[other]), lengths[other]))]
        for other in neighbours:
            if values[other] == values[run]:
                lengths[run], lengths[other] = lengths[run] + lengths[other], 0
                if before[other] >= 0:
                    after[before[other]] = after[other]
                if after[other] < count:
                    before[after[other]] = before[other]
        if lengths[run] < shortest:
            heapq.heappush(queue, (lengths[run], run))
    return np.repeat(values, lengths).astype(labels.dtype)
