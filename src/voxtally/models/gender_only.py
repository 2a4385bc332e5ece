"""Models that only tell female from male. The default network finds the speech for them."""

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np

from voxtally.models.base import Model, Window
from voxtally.models.file import ModelFile
from voxtally.models.loading import load_model


class GenderOnlyModel(Model):
    def __init__(self, file: ModelFile) -> None:
        super().__init__(file, first_pass=load_model())

    @abstractmethod
    def female_logits(self, windows: Sequence[Window]) -> list[np.ndarray]:
        """For each window, the log odds of `female` in equal parts of it. Zero where it cannot judge."""

    def predict(self, windows: Sequence[Window]) -> list[np.ndarray]:
        outputs = [np.array(window.first_logits) for window in windows]
        for output, logits in zip(outputs, self.female_logits(windows), strict=True):
            output[:, self.classes.position["female"]] = logits[np.arange(len(output)) * len(logits) // len(output)]
        return outputs
