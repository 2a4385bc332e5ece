"""The stages from audio to voices. The library, the command, batches, the server and evaluation all go through them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import TypeVar

import numpy as np

from voxtally.analysis.frames import Frames
from voxtally.analysis.smoothing import Voices, find_voices
from voxtally.analysis.windows import iter_windows, split_window
from voxtally.audio.reader import Audio
from voxtally.errors import AudioError
from voxtally.models.base import STEP_SECONDS, Window
from voxtally.models.loading import ModelChoice, load_model
from voxtally.options import LONGEST_MINIMUM, Options

_Answer = TypeVar("_Answer")
_BATCH_WINDOWS = 32
_FRAMES_SMOOTHED_AT_ONCE = 15_000


class Pipeline:
    """A model and a user's options. Each stage is lazy, so memory does not depend on length."""

    def __init__(self, model: ModelChoice = None, options: Options = Options()) -> None:  # noqa: B008
        self.model, self.options = load_model(model), options

    def windows(self, blocks: Iterable[np.ndarray], *, is_clip: bool = False) -> Iterator[Window]:
        return iter_windows(blocks, self.model.clip_window_steps if is_clip else self.model.window_steps)

    def predict(self, windows: Sequence[Window], with_pitch: bool = True) -> list[Frames]:
        """The frames of each window. Many windows at once, from any recordings, are much cheaper."""
        if not windows:
            return []
        return Frames.of_windows(self.model.classes, windows, self._logits(windows), with_pitch)

    def iter_frames(self, windows: Iterator[Window], with_pitch: bool = True) -> Iterator[Frames]:
        """The frames of one recording's windows, a few minutes at a time."""
        while batch := list(islice(windows, _BATCH_WINDOWS)):
            yield self.join(self.predict(batch, with_pitch))
            del batch  # Or two batches would be in memory at once.

    def frames(self, blocks: Iterable[np.ndarray], with_pitch: bool = True) -> Iterator[Frames]:
        return self.iter_frames(self.windows(blocks), with_pitch)

    def join(self, parts: Iterable[Frames], start: float = 0.0) -> Frames:
        return Frames.join(self.model.classes, parts, start)

    def voices(self, frames: Frames, *, lenient: bool = False) -> Voices:
        """`lenient` is for where a voice is expected, and none was found."""
        costs = self.model.costs.lenient() if lenient else self.model.costs
        return find_voices(frames, costs, self.model.calibration, self.options)

    def iter_voices(self, parts: Iterable[Frames]) -> Iterator[tuple[Voices, slice]]:
        """Smooth any length. Each result comes with the slice of it that is new and final."""
        context = round(LONGEST_MINIMUM / STEP_SECONDS)
        pending, done = self.join([]), 0
        for part in parts:
            pending = self.join([pending, part])
            if len(pending) > _FRAMES_SMOOTHED_AT_ONCE:
                yield self.voices(pending), slice(done, len(pending) - context)
                pending, done = pending[-2 * context :], context
        if len(pending):
            yield self.voices(pending), slice(done, len(pending))

    def answer_each(
        self, audios: Iterable[Audio], answer: Callable[[Iterable[Frames], Audio], _Answer], *, are_clips: bool = False
    ) -> Iterator[_Answer | AudioError]:
        """Lazily and in order, what `answer` makes of each one's frames, or its error.

        Short recordings share a pass through the model, which costs a third of sending each alone.
        Only clips get a pitch, since timelines have no use for it.
        """

        def release() -> Iterator[_Answer | AudioError]:
            parts = iter(self.predict([window for _, windows in waiting for window in windows], are_clips))
            for audio, windows in waiting:
                yield audio if isinstance(audio, AudioError) else answer(islice(parts, len(windows)), audio)
            waiting.clear()

        waiting: list[tuple[Audio | AudioError, list[Window]]] = []
        for audio in audios:
            try:
                windows = self.windows(audio, is_clip=are_clips)
                head = list(islice(windows, _BATCH_WINDOWS))
                if len(head) < _BATCH_WINDOWS:
                    waiting.append((audio, head))
                else:
                    yield from release()
                    windows = chain(iter(head), windows)
                    del head  # So that it is freed once it has been judged.
                    yield answer(self.iter_frames(windows, are_clips), audio)
            except AudioError as error:
                waiting.append((error.with_traceback(None), []))  # A traceback holds audio.
            if sum(max(len(windows), 1) for _, windows in waiting) >= _BATCH_WINDOWS:
                yield from release()
        yield from release()

    def first_look(self, windows: Sequence[Window]) -> list[Window]:
        """The windows, with what the model's first pass makes of them."""
        first = Pipeline(self.model.first_pass)
        groups = [split_window(window, first.model.window_steps) for window in windows]
        parts = iter(first._logits([part for group in groups for part in group]))
        outputs = (np.concatenate(list(islice(parts, len(group)))) for group in groups)
        return [
            replace(window, first_logits=self.model.classes.adopt(first.model.classes, output))
            for window, output in zip(windows, outputs, strict=True)
        ]

    def _logits(self, windows: Sequence[Window]) -> list[np.ndarray]:
        """A model with a first pass replaces that one's outputs wherever it chooses to take a second look."""
        model = self.model
        if model.first_pass is None:
            return model.predict(windows)
        judged = self.first_look(windows)
        outputs = [np.asarray(window.first_logits) for window in judged]
        chosen = [(index, steps) for index, window in enumerate(judged) for steps in model.choose(window)]
        second_looks = model.predict([judged[index][steps] for index, steps in chosen]) if chosen else []
        for (index, steps), logits in zip(chosen, second_looks, strict=True):
            outputs[index][steps] = logits
        return outputs
