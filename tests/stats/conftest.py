import numpy as np
import pytest
from corpora import save_wav

# What is really there, by the ten seconds, and what the results say of it.
_TRUTH = {"one": ["female", "female", "male", "none"], "two": ["female", "male", "male", "male"]}
_SAID = {"one": ["female", "male", "male", "music"], "two": ["noEnergy", "male", "male", "male"]}


@pytest.fixture
def truth():
    return lambda path, time: _TRUTH[path.split("/")[0]][int(float(time) // 10)]


@pytest.fixture
def archive(tmp_path):
    """Holds `audio` and its `results`. The share is 3 / 7, and the results say 1 / 6. A sample tells its time."""
    for (channel, labels), sign in zip(_SAID.items(), (1, -1), strict=True):
        for folder in ("audio", "results"):
            (tmp_path / folder / channel).mkdir(parents=True)
        save_wav(tmp_path / "audio" / channel / "show.wav", sign * np.linspace(0, 0.4, 40 * 16_000))
        rows = "".join(f"{label}\t{10 * index}\t{10 * index + 10}\n" for index, label in enumerate(labels))
        (tmp_path / "results" / channel / "show.csv").write_text(f"labels\tstart\tstop\n{rows}")
    return tmp_path
