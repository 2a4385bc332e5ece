"""Load `data/train`, and split it into what is trained on and what is held out."""

import csv
import dataclasses
import zlib
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import teachers
from joblib import Memory
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, cross_val_predict

from voxtally.audio.reader import read_audio
from voxtally.datasets.spellings import is_adult
from voxtally.training.augmentation.corpus import SPEECH_HOP, VOICEPRINT_SIZE, Corpus, Voice

ROOT = Path(__file__).resolve().parents[2]
DATA = ROOT.parent / "shared" / "data" / "train"
WORK = ROOT / "build" / "default-model"
HELD_OUT_CORPORA = ("msc",)

_HELD_OUT_PERCENT = 9
_HELD_OUT_SONG = "ultrastar-joshua_morin_on_the_run"  # One of only three whole songs.
_WRONG_LABEL_LOGIT = -2.3
_cached = Memory(WORK / "cache", verbose=0).cache


def is_held_out(speaker_or_source: str) -> bool:
    return zlib.crc32(speaker_or_source.encode()) % 100 < _HELD_OUT_PERCENT


@_cached
def _recordings(name: str) -> list[dict]:
    with open(DATA / f"{name}.csv", newline="", encoding="utf-8") as file:
        return [row | {"samples": read_audio(DATA / row["path"])} for row in csv.DictReader(file)]


@_cached
def _voices() -> tuple[list[Voice], np.ndarray]:
    """Every clip that has speech, and its speaker embedding."""
    voices = []
    for row in _recordings.func("speech"):
        is_speech = teachers.find_speech(row["samples"])
        if is_speech.sum() >= 20:
            female = row["gender"] == "female" if is_adult(row["age"]) else None
            voices.append(Voice.analyse(row["samples"], is_speech, female, row["speaker"], row["corpus"]))
    spoken = [voice.samples[np.flatnonzero(voice.is_speech.repeat(SPEECH_HOP))] for voice in voices]
    return voices, teachers.embed_speakers(spoken)


def _doubted_speakers(voices: list[Voice], embeddings: np.ndarray) -> set[str]:
    """Speakers whose declared gender a classifier on the embeddings, fitted to others, firmly denies."""
    known = [index for index, voice in enumerate(voices) if voice.female is not None]
    female = np.array([voices[index].female for index in known])
    speakers = [voices[index].speaker for index in known]
    clips = Counter(speakers)
    logits = cross_val_predict(
        LogisticRegression(C=10, class_weight="balanced", max_iter=500),
        embeddings[known],
        female,
        groups=speakers,
        cv=GroupKFold(5),
        method="decision_function",
        params={"sample_weight": np.array([1 / clips[speaker] for speaker in speakers])},
    )
    agreement = Counter()
    for speaker, margin in zip(speakers, np.where(female, logits, -logits), strict=True):
        agreement[speaker] += margin / clips[speaker]
    return {speaker for speaker, margin in agreement.items() if margin < _WRONG_LABEL_LOGIT}


def _voiceprints(voices: list[Voice], embeddings: np.ndarray) -> dict[str, np.ndarray]:
    """Each speaker's mean embedding, on its first principal axes."""
    by_speaker = defaultdict(list)
    for voice, embedding in zip(voices, embeddings, strict=True):
        by_speaker[voice.speaker].append(embedding)
    means = np.array([np.mean(vectors, axis=0) for vectors in by_speaker.values()])
    means -= means.mean(axis=0)
    reduced = means @ np.linalg.svd(means, full_matrices=False)[2][:VOICEPRINT_SIZE].T
    return dict(zip(by_speaker, reduced / np.linalg.norm(reduced, axis=1, keepdims=True), strict=True))


def load(held_out_corpora: tuple[str, ...] = HELD_OUT_CORPORA) -> tuple[Corpus, Corpus]:
    """The material to train on, and the material held out. Doubted labels are unknown in both."""
    voices, embeddings = _voices()
    doubted, voiceprints = _doubted_speakers(voices, embeddings), _voiceprints(voices, embeddings)
    rooms = [row["samples"] for row in _recordings("rooms")]
    # emodb is the only real shouting.
    kept, held = Corpus([], rooms=rooms, corpus_boost={"emodb": 2.5}), Corpus([], rooms=rooms)
    for voice in voices:
        side = held if is_held_out(voice.speaker) or voice.corpus in held_out_corpora else kept
        female = None if voice.speaker in doubted else voice.female
        side.voices.append(dataclasses.replace(voice, female=female, voiceprint=voiceprints[voice.speaker]))
    for row in _recordings("nonspeech"):
        is_held = row["source"] == _HELD_OUT_SONG if row["kind"] == "song" else is_held_out(row["source"])
        side = held if is_held else kept
        sounds = {"music": side.music, "song": side.songs, "noise": side.noises}[row["kind"]]
        sounds += [row["samples"]] * (1 + int(float(row["duration"]) / 20))  # Longer ones are drawn more often.
    return kept, held
