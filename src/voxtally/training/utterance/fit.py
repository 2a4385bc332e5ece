"""The SGRU paper's training loop, which its GRU, LSTM and CNN baselines share."""

import copy
from collections.abc import Callable, Iterator, Sequence
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
import torch

from voxtally.errors import ModelError
from voxtally.models.encoders import judge_in_batches, pad_pieces
from voxtally.models.utterance import judge_pieces
from voxtally.storage.outputs import write_whole
from voxtally.training.sgru import SGRULayer
from voxtally.training.splits import balanced_error
from voxtally.training.utterance.networks import UtteranceNetwork
from voxtally.training.utterance.settings import UtteranceSettings

_LEAST_IMPROVEMENT = 0.001
_RUNAWAY = 1e4  # Gradients and batch statistics are of order 1.
_SHRINK = 0.95
_MOST_RUNAWAYS = 50  # In a row.


def fit_network(
    clips: Sequence[np.ndarray],
    is_female: np.ndarray,
    held: np.ndarray,
    settings: UtteranceSettings,
    checkpoint: Path | None,
    on_step: Callable[[int, int], None],
) -> dict[str, np.ndarray]:
    """The weights of the epoch that is best on the `held` clips, or of the last if there are none."""
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    with torch.random.fork_rng():
        torch.manual_seed(settings.seed)
        network = UtteranceNetwork(settings.architecture, clips[0].shape[1], settings.width, settings.layers)
        trainer = _Trainer(network.to(device), settings, device)
        if checkpoint and checkpoint.exists():
            trainer.restore(torch.load(checkpoint, map_location=device, weights_only=True))
        for epoch in range(len(trainer.errors), settings.epochs):
            torch.manual_seed(settings.seed * 1000 + epoch)
            batches = list(_draw_epoch(clips, is_female, ~held, settings, epoch))
            for step, (pieces, labels) in enumerate(batches, epoch * len(batches) + 1):
                trainer.learn(pieces, labels)
                on_step(step, settings.epochs * len(batches))
            trainer.end_epoch(list(compress(clips, held)), is_female[held])
            if checkpoint:
                with write_whole(checkpoint, "wb") as file:
                    torch.save(trainer.state(), file)
    return {name: value.cpu().numpy() for name, value in trainer.best.items() if value.is_floating_point()}


def _draw_epoch(
    clips: Sequence[np.ndarray], is_female: np.ndarray, usable: np.ndarray, settings: UtteranceSettings, epoch: int
) -> Iterator[tuple[list[np.ndarray], np.ndarray]]:
    """Batches with the classes equally common, shortest clips first, and ties in random order."""
    rng = np.random.default_rng([settings.seed, epoch])
    each = -(-(settings.epoch_clips or int(usable.sum())) // 2)
    sides = [np.resize(rng.permutation(np.flatnonzero(usable & side)), each) for side in (is_female, ~is_female)]
    size = settings.piece_frames
    order = sorted(rng.permutation(np.concatenate(sides)), key=lambda index: min(len(clips[index]), size))
    for first in range(0, len(order), settings.batch_size):
        batch = order[first : first + settings.batch_size]
        starts = [rng.integers(max(len(clips[index]) - size, 0) + 1) for index in batch]
        yield [clips[index][start : start + size] for index, start in zip(batch, starts, strict=True)], is_female[batch]


class _Trainer:
    def __init__(self, network: UtteranceNetwork, settings: UtteranceSettings, device: torch.device) -> None:
        self._network, self._settings, self._device = network, settings, device
        self._optimiser = torch.optim.Adam(network.parameters(), settings.learning_rate, fused=True)
        self._half_precision = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
        self._runaways = 0
        self.errors: list[float] = []
        self.best = network.state_dict()

    def state(self) -> dict[str, Any]:
        parts = {"network": self._network.state_dict(), "optimiser": self._optimiser.state_dict()}
        return parts | {"errors": self.errors, "best": self.best}

    def restore(self, state: dict[str, Any]) -> None:
        self._network.load_state_dict(state["network"])
        self._optimiser.load_state_dict(state["optimiser"])
        self.errors, self.best = state["errors"], state["best"]

    def learn(self, pieces: list[np.ndarray], is_female: np.ndarray) -> None:
        self._network.train()
        classes = torch.as_tensor(~is_female, device=self._device).long()
        statistics = [(buffer, buffer.clone()) for buffer in self._network.buffers() if buffer.is_floating_point()]
        loss = torch.nn.functional.cross_entropy(self._logits(*pad_pieces(pieces)), classes)
        self._optimiser.zero_grad()
        loss.backward()
        size = torch.nn.utils.get_total_norm([one.grad for one in self._network.parameters() if one.grad is not None])
        if size < _RUNAWAY and all(buffer.abs().max() < _RUNAWAY for buffer, _ in statistics):
            self._optimiser.step()
            self._runaways = 0
            return
        # Nothing bounds the SGRU's state. One batch on which it runs away would spoil the batch norm and Adam for good.
        for buffer, earlier in statistics:
            buffer.copy_(earlier)
        for layer in self._network.layers:
            if isinstance(layer, SGRULayer):  # Or every later batch would run away too.
                layer.recurrent.data *= _SHRINK
        self._runaways += 1
        if self._runaways == _MOST_RUNAWAYS:
            raise ModelError("The network's state keeps overflowing. Use shorter clips, or the stabilised 'sligru'.")

    def end_epoch(self, clips: list[np.ndarray], is_female: np.ndarray) -> None:
        """Keep the best weights, and halve the rate if the error has stopped falling."""
        self._network.eval()
        logits = judge_pieces(lambda pieces: judge_in_batches(pieces, self._judge), clips, self._settings.piece_frames)
        error = balanced_error(is_female, np.array([values.mean() for values in logits])) if clips else 0.0
        if error <= min(self.errors, default=1.0):
            self.best = copy.deepcopy(self._network.state_dict())
        if self.errors and error > self.errors[-1] * (1 - _LEAST_IMPROVEMENT):
            self._optimiser.param_groups[0]["lr"] /= 2
        self.errors.append(error)

    def _judge(self, inputs: np.ndarray, padding: np.ndarray) -> np.ndarray:
        with torch.no_grad():
            female, male = self._logits(inputs, padding).cpu().numpy().T
        return female - male

    def _logits(self, inputs: np.ndarray, padding: np.ndarray) -> torch.Tensor:
        with torch.autocast("cpu", torch.bfloat16, enabled=self._half_precision):
            return self._network(*(torch.as_tensor(array, device=self._device) for array in (inputs, ~padding)))
