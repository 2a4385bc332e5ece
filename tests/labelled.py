"""Small labelled data sets, made from the two example clips."""

import numpy as np
import soundfile
import soxr
from click.testing import CliRunner
from support import FEMALE_CLIP, MALE_CLIP, RATE

from voxtally.audio.reader import read_audio
from voxtally.cli.main import group
from voxtally.features.acoustic import NAMES


def make_corpus(folder, speakers=4):
    """CLASS/SPEAKER/TAKE.wav, and clips.csv beside them. A speaker is an example clip at another speed."""
    lines = ["path,gender,speaker,room"]
    for label, clip in (("female", FEMALE_CLIP), ("male", MALE_CLIP)):
        for number in range(speakers):
            samples = soxr.resample(read_audio(clip), RATE * (0.97 + 0.02 * number), RATE)
            speaker = f"{label[0]}{number}"
            (folder / label / speaker).mkdir(parents=True)
            for take, start in enumerate((RATE // 2, RATE)):
                soundfile.write(folder / label / speaker / f"{take}.wav", samples[start : start + 3 * RATE // 2], RATE)
                lines.append(f"{label}/{speaker}/{take}.wav,{label},{speaker},{'AB'[take]}")
    (folder / "clips.csv").write_text("\n".join(lines) + "\n")
    return folder / "clips.csv"


def write_table(table, folder, change=lambda lines: lines):
    """A copy of the corpus's table in another folder, with its lines changed."""
    header, *rows = table.read_text().splitlines()
    (folder / "copy.csv").write_text("\n".join(change([header, *(f"{table.parent}/{row}" for row in rows)])) + "\n")
    return folder / "copy.csv"


def make_feature_table(path, rows=120):
    """Only `meanfun` tells the classes apart, at 0.15 kHz."""
    values = np.random.default_rng(0).uniform(0.05, 0.25, (rows, len(NAMES))).round(4)
    pitch = values[:, NAMES.index("meanfun")]
    pitch += np.where(pitch > 0.15, 0.04, -0.04)
    lines = [[*map(str, row), "female" if hz > 0.15 else "male"] for row, hz in zip(values, pitch, strict=True)]
    path.write_text("".join(",".join(line) + "\n" for line in [[*NAMES, "label"], *lines]))
    return path


def invoke(*arguments):
    """Run the command in this process, which saves loading PyTorch and Matplotlib each time."""
    return CliRunner().invoke(group, list(map(str, arguments)), catch_exceptions=False)
