"""Calibrate a model, and search its smoother's costs, on the held-out trials."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import product

import numpy as np
from scipy.ndimage import binary_closing, binary_dilation
from scipy.optimize import minimize
from trials import Trials

from voxtally.analysis.frames import Frames
from voxtally.analysis.pipeline import Pipeline
from voxtally.analysis.smoothing import label_frames
from voxtally.analysis.verdicts import gather_evidence
from voxtally.models.base import STEP_SECONDS, Model
from voxtally.models.declarations import Calibration
from voxtally.models.file import ModelFile
from voxtally.options import Options
from voxtally.results import SEGMENT_LABELS, SPEECH_LABELS
from voxtally.training.augmentation.scenes import Scene
from voxtally.training.augmentation.targets import FEMALE, SPEECH
from voxtally.training.calibration import balanced_log_loss

# In order of preference, for values that do equally well.
_GRID = {
    "activity_bias": (0.0, 0.5, -0.5),
    "activity_change": (4.0, 3.0, 6.0, 2.0, 9.0),
    "speech_bias": (1.0, 0.5, 1.5, 0.0),
    "speech_change": (40.0, 20.0, 80.0, 10.0),
    "music_distrust": (0.0, 0.25, 0.5, 1.0),
    "voice_change_in_pause": (12.0, 9.0, 6.0, 4.0),
    "voice_change": (30.0, 20.0, 12.0),
}
_FEMALE, _MALE = SEGMENT_LABELS.index("female"), SEGMENT_LABELS.index("male")
_AS_GOOD = 0.001  # The trials are too few to tell errors apart that differ by less.
_PAUSES = (0.3, Options.min_pause)  # The shorter shows errors that the default would bridge.
_COLLAR_STEPS = 2  # References differ by this much on where speech ends.
_WOMEN_TAKEN_FOR_CHILDREN = 0.007  # Of the roughened clips and the clean ones. It is the worse mistake.


@dataclass(frozen=True)
class Heard:
    """A model's frames for each recording of the trials."""

    clips: list[Frames]  # The clean ones, then the rough.
    long_turns: list[Frames]
    programmes: list[Frames]
    replies: list[Frames]
    callers: list[Frames]
    sounds: list[Frames]


def hear(trials: Trials, frames_of: Callable[[Sequence[np.ndarray]], list]) -> Heard:
    groups = trials.long_turns, trials.programmes, trials.replies, trials.callers
    scenes = ([one.samples for one in group] for group in groups)
    return Heard(*map(frames_of, ([*trials.clean, *trials.rough], *scenes, trials.sounds)))


def frames_by(model: Model) -> Callable[[Sequence[np.ndarray]], list[Frames]]:
    pipeline = Pipeline(model)
    return lambda recordings: list(
        pipeline.answer_each(([one] for one in recordings), lambda parts, _: pipeline.join(parts))
    )


def frame_error(model: Model, trials: Trials, heard: Heard) -> float:
    """Missed, false and wrongly labelled frames over the frames of speech."""
    errors = speech = 0
    for min_pause, (scene, frames) in product(_PAUSES, zip(trials.programmes, heard.programmes, strict=True)):
        pipeline = Pipeline(model, Options(min_pause=min_pause))
        labels = label_frames(pipeline.voices(frames), pipeline.options.confidence)
        gender, may_be_speech = scene.targets[:, FEMALE], scene.allowed[:, SPEECH]
        known = (gender != 0) & may_be_speech & (scene.allowed.sum(axis=1) == 1)
        errors += np.count_nonzero(known & (labels != np.where(gender > 0, _FEMALE, _MALE)))
        bridged = may_be_speech | binary_closing(may_be_speech, np.ones(round(min_pause / STEP_SECONDS)))
        # Song that was made from speech is no test of anything real.
        is_excused = binary_dilation(bridged | (gender != 0), iterations=_COLLAR_STEPS)
        errors += np.count_nonzero(~is_excused & (labels < len(SPEECH_LABELS)))
        speech += np.count_nonzero(known)
    return errors / speech


def _false_speech(model: Model, heard: Heard) -> float:
    return float(np.mean([Pipeline(model).voices(frames).is_speech.mean() for frames in heard.sounds]))


def _labels(model: Model, frames: Frames) -> np.ndarray:
    return label_frames(Pipeline(model).voices(frames), Options.confidence)


def _replies_lost(model: Model, replies: list[Scene], heard: list[Frames]) -> float:
    lost = []
    for scene, frames in zip(replies, heard, strict=True):
        gender = scene.targets[:, FEMALE]
        lost += list((_labels(model, frames) != np.where(gender > 0, _FEMALE, _MALE))[gender != 0])
    return float(np.mean(lost))


def _turns_lost(model: Model, trials: Trials, heard: Heard) -> float:
    """The share of an adult's long turn that has another label for speech, or all of it if none is found."""
    lost = []
    for voice, frames in zip(trials.long_turns, heard.long_turns, strict=True):
        spoken = (labels := _labels(model, frames))[labels < len(SPEECH_LABELS)]
        lost.append(np.mean(spoken != (_FEMALE if voice.female else _MALE)) if len(spoken) else 1)
    return float(np.mean(lost))


def overall_error(model: Model, trials: Trials, heard: Heard) -> float:
    """Weighted by how much of a broadcast is like each: most is plain turns, and a little is lively or no speech."""
    unheard = np.mean([not Pipeline(model).voices(frames).weight.any() for frames in heard.clips])
    lost = _replies_lost(model, trials.replies, heard.replies) + _replies_lost(model, trials.callers, heard.callers)
    lively = 0.15 * frame_error(model, trials, heard) + 0.04 * lost
    return _turns_lost(model, trials, heard) + lively + 0.3 * (unheard + _false_speech(model, heard))


def _mean_outputs(model: Model, heard: Heard) -> tuple[np.ndarray, np.ndarray]:
    """For each clip, the mean output for each kind of voice, and the seconds of voice."""
    evidence = [gather_evidence(Pipeline(model), [frames]) for frames in heard.clips]
    weights = np.array([one.weight for one in evidence])
    return np.array([one.weighted_logits for one in evidence]).T / (weights + 1e-9), weights * STEP_SECONDS + 1e-9


def _flags(trials: Trials) -> tuple[np.ndarray, ...]:
    """For each clip: a woman, a man, a child."""
    return tuple(
        np.array([(voice.female is True, voice.female is False, voice.child is True) for voice in trials.voices * 2]).T
    )


def calibrate(model: Model, trials: Trials, heard: Heard) -> None:
    (means, seconds), (women, men, _) = _mean_outputs(model, heard), _flags(trials)
    adults = (women | men) & (seconds > 0.01)

    def loss(guess: np.ndarray) -> float:
        return float(balanced_log_loss(Calibration(*guess)(means[0], seconds)[adults], women[adults]))

    best = minimize(loss, [1, 0.2, 0], bounds=[(0.1, 5), (0, 5), (-0.5, 0.5)]).x.round(3).tolist()
    model.calibration = {"female": Calibration(*best)}
    if "child" in model.classes.voices:
        child = Calibration(1.0, 0.3)
        threshold = np.quantile(child(means[1], seconds)[women], 1 - _WOMEN_TAKEN_FOR_CHILDREN)
        model.calibration["child"] = replace(child, bias=round(min(-float(threshold), 0), 3))


def preferred(errors: dict[float, float], as_good: float = _AS_GOOD) -> float:
    """The first value that is as good as the best."""
    return next(value for value, error in errors.items() if error <= min(errors.values()) + as_good)


def search_costs(model: Model, trials: Trials, heard: Heard) -> None:
    for name, values in _GRID.items():
        costs, errors = model.costs, {}
        for value in values:
            model.costs = replace(costs, **{name: value})
            errors[value] = overall_error(model, trials, heard)
        print(name, {value: f"{error:.2%}" for value, error in errors.items()})
        model.costs = replace(costs, **{name: preferred(errors)})


def score(model: Model, trials: Trials, heard: Heard) -> dict[str, float]:
    """In %, but for the loss."""
    (means, seconds), (women, men, children) = _mean_outputs(model, heard), _flags(trials)
    logits = [model.calibration[name](row, seconds) for name, row in zip(model.classes.voices, means, strict=True)]
    wrong, is_clean = (seconds < 0.01) | ((logits[0] >= 0) != women), np.arange(len(women)) < len(trials.clean)
    shares = {
        "clean": (wrong[women & is_clean].mean() + wrong[men & is_clean].mean()) / 2,
        "rough women": wrong[women & ~is_clean].mean(),
        "rough men": wrong[men & ~is_clean].mean(),
        "unheard": np.mean(seconds < 0.01),
        "frames": frame_error(model, trials, heard),
        "turns": _turns_lost(model, trials, heard),
        "replies": _replies_lost(model, trials.replies, heard.replies),
        "callers": _replies_lost(model, trials.callers, heard.callers),
        "false speech": _false_speech(model, heard),
    }
    if len(logits) > 1:
        shares |= {
            "children": np.mean(logits[1][children & is_clean] > 0),
            "women as children": np.mean(logits[1][women] > 0),
        }
    loss = balanced_log_loss(logits[0][women | men], women[women | men])
    return {name: round(100 * float(share), 2) for name, share in shares.items()} | {"loss": round(float(loss), 4)}


def tuned(model: Model, trials: Trials, heard: Heard) -> ModelFile:
    """The model's file, with the calibration and the costs that do best."""
    calibrate(model, trials, heard)
    search_costs(model, trials, heard)
    calibrate(model, trials, heard)
    print(model.calibration, model.costs, score(model, trials, heard), sep="\n")
    calibration = {voice: asdict(one) for voice, one in model.calibration.items()}
    return replace(
        model.file, settings=model.file.settings | {"calibration": calibration, "costs": asdict(model.costs)}
    )
