"""Install and run the tools to beat, each in an environment of its own."""

import csv
import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from inputs import CACHE, SHARED

INA_HOME = CACHE / "ina-environment"
INA_ENV = {"KERAS_HOME": str(INA_HOME / "keras")}
_FILES_PER_CALL = 150  # It leaks memory.

# silero-vad's streaming model, without the PyTorch that its package imports.
_SILERO = """
import importlib.metadata, sys
import numpy as np, onnxruntime, soundfile
onnxruntime.disable_telemetry_events()
options = onnxruntime.SessionOptions()
options.intra_op_num_threads = options.inter_op_num_threads = 1
path = importlib.metadata.distribution("silero-vad").locate_file("silero_vad/data/silero_vad.onnx")
session = onnxruntime.InferenceSession(str(path), options)
state, rate, speech = np.zeros((2, 1, 128), "f4"), np.array(16000), 0
for block in soundfile.blocks(sys.argv[1], 512 * 1000 + 64, overlap=64, dtype="float32"):
    for start in range(0, len(block) - 575, 512):
        probability, state = session.run(None, {"input": block[None, start : start + 576], "state": state, "sr": rate})
        speech += probability[0, 0] > 0.5
print(speech * 0.032)
"""
_MEDIAN_PITCH = """
import sys, numpy as np, parselmouth
pitch = parselmouth.Sound(sys.argv[1]).to_pitch().selected_array["frequency"]
print("female" if np.median(pitch[pitch > 0]) > 165 else "male")
"""


def ina_command(files: Sequence[Path], output: Path) -> list[object]:
    if not (INA_HOME / "keras").exists():
        subprocess.run([SHARED / "peers" / "install-ina", INA_HOME], check=True)
    output.mkdir(parents=True, exist_ok=True)
    return [INA_HOME / "bin" / "ina_speech_segmenter.py", "-o", output, "-i", *files]


def ina_timelines(name: str, files: Sequence[Path]) -> list[list[tuple[float, float, str]]]:
    """inaSpeechSegmenter's segments for each file. Its outputs are kept under `name`, so a broken run resumes."""
    folder = CACHE / "ina" / name
    missing = [file for file in files if not (folder / f"{file.stem}.csv").exists()]
    for start in range(0, len(missing), _FILES_PER_CALL):
        command = ina_command(missing[start : start + _FILES_PER_CALL], folder)
        subprocess.run(command, env=os.environ | INA_ENV, check=True, capture_output=True)
    timelines = []
    for file in files:
        with open(folder / f"{file.stem}.csv", newline="") as table:
            rows = csv.DictReader(table, delimiter="\t")
            timelines.append([(float(row["start"]), float(row["stop"]), row["labels"]) for row in rows])
    return timelines


def _light_python() -> Path:
    home = CACHE / "light-peers-environment"
    if not (home / "ready").exists():
        subprocess.run([sys.executable, "-m", "venv", home], check=True)
        for packages in (["onnxruntime", "soundfile", "praat-parselmouth"], ["--no-deps", "silero-vad"]):
            subprocess.run([home / "bin" / "pip", "install", "--quiet", *packages], check=True, capture_output=True)
        (home / "ready").touch()
    return home / "bin" / "python"


def silero_command(wav: Path) -> list[object]:
    return [_light_python(), "-c", _SILERO, wav]


def median_pitch_command(wav: Path) -> list[object]:
    return [_light_python(), "-c", _MEDIAN_PITCH, wav]
