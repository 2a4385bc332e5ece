"""Small archives, timelines and mangled text for the tests of batches and formats."""

import csv
import io
import json
import shutil
from itertools import pairwise

import numpy as np
import soundfile
from hypothesis import strategies as st
from support import FEMALE_CLIP, MALE_CLIP, RATE

from voxtally.formats.registry import FORMATS, TIMELINE_FORMATS
from voxtally.results import SEGMENT_LABELS, SPEECH_LABELS, Segment, Timeline

SUFFIXES = {name: FORMATS[name].endings[0] for name in TIMELINE_FORMATS}


def make_tree(folder, names):
    """Clips under these names, female and male by turns."""
    for index, name in enumerate(names):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy((FEMALE_CLIP, MALE_CLIP)[index % 2], folder / name)
    return folder


def read_tree(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def conversation(*voices):
    """The voices in slots of 4 s each."""
    return np.concatenate([np.pad(voice, (0, 4 * RATE - len(voice))) for voice in voices])


def save_wav(path, samples):
    soundfile.write(path, samples, RATE)
    return path


def csv_rows(text, **dialect):
    return list(csv.DictReader(io.StringIO(text, newline=""), **dialect))


def json_rows(text):
    return [json.loads(line) for line in text.split("\n") if line]


@st.composite
def timelines(draw):
    cuts = sorted(draw(st.sets(st.integers(0, 90_000_000), min_size=2, max_size=12)))
    segments = []
    for start, end in pairwise(cuts):
        label = draw(st.sampled_from(SEGMENT_LABELS))
        probability = draw(st.integers(0, 10_000)) / 10_000 if label in SPEECH_LABELS else None
        segments.append(Segment(start / 1000, end / 1000, label, probability))
    return Timeline(tuple(segments), 0.0, {"name": "default", "version": "0123"}, {"confidence": 0.6})


_SPLINTERS = [
    b"\n",
    b"\r",
    b"\t",
    b" ",
    b",",
    b";",
    b'"',
    b"-",
    b"-->",
    b":",
    b"{",
    b"}",
    b"[",
    b"]",
    b"<",
    b"\0",
    b"\xff",
]
_SPLINTERS += [b"nan", b"inf", b"1e999", b"9" * 5000, b"null", b"\\ud800", "\u0663\u00b2\u2028".encode(), b"[" * 3000]


@st.composite
def mangled(draw, samples):
    """One of the samples, with a few pieces cut, repeated or replaced."""
    data = draw(st.sampled_from(samples)).encode()
    for _ in range(draw(st.integers(1, 4))):
        first = draw(st.integers(0, len(data)))
        last = first + draw(st.sampled_from([0, 1, 2, 5, 30]))
        data = data[:first] + draw(st.sampled_from([b"", data[first:last] * 2, *_SPLINTERS])) + data[last:]
    return data
