"""Choose clips and deal them out to splits. Each array has a value for each clip, and times are in seconds."""

from dataclasses import dataclass

import numpy as np

LEFT_OUT = -1


@dataclass(frozen=True, slots=True)
class Clips:
    speakers: np.ndarray  # Numbered from 0, as the labels are.
    labels: np.ndarray
    seconds: np.ndarray


def cap_speakers(clips: Clips, order: np.ndarray, most_seconds: float, most_clips: float) -> np.ndarray:
    """Those of the clips in `order` that still fit under their speaker's caps."""
    seconds, counts = np.zeros((2, clips.speakers.max(initial=0) + 1)).tolist()
    kept = np.zeros(len(order), bool)
    for index, (speaker, length) in enumerate(zip(clips.speakers[order], clips.seconds[order], strict=True)):
        if counts[speaker] < most_clips and seconds[speaker] + length <= most_seconds + 1e-6:
            counts[speaker] += 1
            seconds[speaker] += length
            kept[index] = True
    return order[kept]


def divide(
    clips: Clips, chosen: np.ndarray, shares: list[float], most_seconds: float, balance: bool, rng: np.random.Generator
) -> np.ndarray:
    """The number of each clip's split, or LEFT_OUT. Clips that come early in `chosen` are the likelier to stay."""
    dealt = _deal_speakers(clips, chosen, np.array(shares), rng)
    places = np.full(len(clips.seconds), LEFT_OUT)
    for split, share in enumerate(shares):
        groups = by_label(clips, chosen[dealt == split])
        budgets = np.array([clips.seconds[group].sum() for group in groups])
        if balance and groups:
            # Each label keeps a clip at least, even if that is longer than all of another label.
            budgets[:] = max(budgets.min(), *(clips.seconds[group].min() for group in groups))
        if budgets.sum() > share * most_seconds:
            budgets *= share * most_seconds / budgets.sum()
        for group, budget in zip(groups, budgets, strict=True):
            places[_trim(clips, group, budget)] = split
    return places


def _deal_speakers(clips: Clips, chosen: np.ndarray, shares: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The split of each chosen clip. Whole speakers are dealt, so that each split gets its share of each label."""
    speakers, of_clip = np.unique(clips.speakers[chosen], return_inverse=True)
    # A speaker whose clips have several labels goes with the one that has most of their time.
    width = int(clips.labels.max(initial=0)) + 1
    pairs, of_pair = np.unique(of_clip * width + clips.labels[chosen], return_inverse=True)
    rising = pairs[np.argsort(np.bincount(of_pair, clips.seconds[chosen]), kind="stable")]
    main_label = np.zeros(len(speakers), int)
    main_label[rising // width] = rising % width
    seconds, splits = np.bincount(of_clip, clips.seconds[chosen]), np.zeros(len(speakers), int)
    for members in _groups(main_label, rng.permutation(len(speakers))):
        splits[members] = _deal(seconds[members], shares)
    return splits[of_clip]


def _deal(seconds: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """From the smallest split up, each takes the speakers who fit its share. The largest has the rest."""
    *smaller, largest = np.argsort(shares, kind="stable")
    splits = np.full(len(seconds), largest)
    for done, split in enumerate(smaller):
        free, lacking = np.flatnonzero(splits == largest), shares[split] * seconds.sum()
        room = len(free) - (len(smaller) - done)  # One speaker is left for each larger split.
        for speaker in free.tolist():
            if room > 0 and seconds[speaker] <= lacking:
                splits[speaker], lacking, room = split, lacking - seconds[speaker], room - 1
        # One more may overshoot by less than is lacking. A split that has nobody takes that one anyway.
        shortest = min(np.flatnonzero(splits == largest).tolist(), key=seconds.__getitem__)
        if room > 0 and (seconds[shortest] < 2 * lacking or split not in splits):
            splits[shortest] = split
    return splits


def _trim(clips: Clips, chosen: np.ndarray, most_seconds: float) -> np.ndarray:
    """Those that fit. Speakers give a clip each in turn, so that as many of them stay as can."""
    if clips.seconds[chosen].sum() <= most_seconds + 1e-6:
        return chosen
    turn = np.zeros(len(chosen), int)
    for members in _groups(clips.speakers[chosen], np.arange(len(chosen))):
        turn[members] = np.arange(len(members))
    kept = []
    for clip in chosen[np.argsort(turn, kind="stable")]:
        if clips.seconds[clip] <= most_seconds + 1e-6:
            most_seconds -= clips.seconds[clip]
            kept.append(clip)
    return np.array(kept, int)


def by_label(clips: Clips, chosen: np.ndarray) -> list[np.ndarray]:
    return _groups(clips.labels, chosen)


def _groups(keys: np.ndarray, indices: np.ndarray) -> list[np.ndarray]:
    """The indices for each value of their keys, each group in the order given."""
    ordered = indices[np.argsort(keys[indices], kind="stable")]
    return np.split(ordered, np.flatnonzero(np.diff(keys[ordered])) + 1) if len(ordered) else []
