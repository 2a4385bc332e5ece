"""Send short recordings through the model together, which costs a third of sending each alone."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import TypeVar

from voxtally.analysis.frames import BATCH_WINDOWS, Frames, hear, iter_frames
from voxtally.analysis.windows import iter_windows
from voxtally.audio import Audio
from voxtally.errors import AudioError
from voxtally.models.base import Model, Window

_Result = TypeVar("_Result")
_Waiting = list[tuple[Audio, list[Window]] | AudioError]


def hear_together(
    audios: Iterable[Audio], model: Model, window_steps: int, read: Callable[[Iterable[Frames], Audio], _Result]
) -> Iterator[_Result | AudioError]:
    """Lazily and in order, what `read` makes of each one's frames, or its error."""

    def release() -> Iterator[_Result | AudioError]:
        parts = iter(hear(model, [window for entry in waiting if isinstance(entry, tuple) for window in entry[1]]))
        for entry in waiting:
            yield entry if isinstance(entry, AudioError) else read(islice(parts, len(entry[1])), entry[0])
        waiting.clear()

    waiting: _Waiting = []
    for audio in audios:
        try:
            windows = iter_windows(audio, window_steps)
            head = list(islice(windows, BATCH_WINDOWS))
            if len(head) < BATCH_WINDOWS:
                waiting.append((audio, head))
            else:
                yield from release()
                windows = chain(iter(head), windows)
                del head  # So that it is freed once heard.
                yield read(iter_frames(windows, model), audio)
        except AudioError as error:
            waiting.append(error)
        if sum(max(len(entry[1]), 1) if isinstance(entry, tuple) else 1 for entry in waiting) >= BATCH_WINDOWS:
            yield from release()
    yield from release()
