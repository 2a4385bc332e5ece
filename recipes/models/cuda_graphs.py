"""Replay a training step on the GPU. An SGRU's step is thousands of tiny kernels, too many for Python to launch."""

from collections import Counter
from collections.abc import Callable

import torch
from torch import Tensor

_REHEARSALS = 2  # Libraries and optimisers allocate their state on the first calls, which a recording must not do.


class Replayed:
    """A function that runs beside others, on a stream of its own. Without a GPU it is simply called."""

    def __init__(self, function: Callable[..., tuple[Tensor, ...]]) -> None:
        self._function, self._calls, self._graphs = function, Counter(), {}
        self._stream = torch.cuda.Stream() if torch.cuda.is_available() else None

    def start(self, *inputs: Tensor) -> None:
        """Keep the inputs alive until `finish`."""
        if self._stream is None:
            self._outputs = self._function(*inputs)
            return
        shape = inputs[0].shape
        self._calls[shape] += 1
        self._stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(self._stream):
            if self._calls[shape] <= _REHEARSALS:
                self._outputs = self._function(*inputs)
                return
            if shape not in self._graphs:
                graph, places = torch.cuda.CUDAGraph(), [one.clone() for one in inputs]
                with torch.cuda.graph(graph, stream=self._stream, capture_error_mode="thread_local"):
                    self._graphs[shape] = graph, places, self._function(*places)
            graph, places, self._outputs = self._graphs[shape]
            for place, one in zip(places, inputs, strict=True):
                place.copy_(one)
            graph.replay()

    def finish(self) -> list[Tensor]:
        if self._stream:
            torch.cuda.current_stream().wait_stream(self._stream)
        return [one.clone() for one in self._outputs]
