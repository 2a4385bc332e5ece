"""Load `data/train`, and split it into what is trained on and what is held out."""

import csv
import zlib
from collections import Counter, defaultdict
from pathlib import Path

import joblib
import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, cross_val_predict

from voxtally.audio.reader import read_audio
from voxtally.datasets.spellings import is_adult
from voxtally.storage.outputs import write_whole
from voxtally.training.augmentation.corpus import SPEECH_HOP, VOICEPRINT_SIZE, Corpus, Voice
from voxtally.training.augmentation.psola import find_cycles

ROOT = Path(__file__).resolve().parents[2]
DATA = ROOT.parent / "shared" / "data" / "train"
WORK = ROOT / "build" / "models"
SHIPPED = ROOT / "src" / "voxtally" / "models" / "weights"
HELD_OUT_CORPORA = ("msc",)

_HELD_OUT_PERCENT = 10
_HELD_OUT_CHILDREN_PERCENT = 25  # There are few, and the threshold for `child` is set on them.
_OLDEST_CHILD = 10
_OLDER = ("fifties", "sixties", "seventies", "eighties", "50-60")
_SELF_DECLARED = ("alphanumeric", "commonvoice", "coswara", "msc", "speechocean762")
_WRONG_LABEL_LOGIT = -2.3
_MURMURS = ("interest", "realization", "neutral", "confusion")
_SHOUTS = ("anger", "elation", "fear", "relief", "triumph")
# emodb is the only real shouting, and svd is a single sentence.
_CORPUS_BOOST = {"emodb": 3.0, "svd": 0.45}


def is_held_out(speaker_or_source: str, percent: int = _HELD_OUT_PERCENT) -> bool:
    return zlib.crc32(speaker_or_source.encode()) % 100 < percent


def _recordings(name: str) -> list[dict]:
    with open(DATA / f"{name}.csv", newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    decoded = joblib.Parallel(-1, "multiprocessing")(joblib.delayed(read_audio)(DATA / row["path"]) for row in rows)
    return [row | {"samples": samples} for row, samples in zip(rows, decoded, strict=True)]


def _annotate(rows: list[dict], is_speech: bool) -> dict[str, dict]:
    """For each clip that has a voice: where it sounds, its glottal cycles and its speaker embedding."""
    import teachers

    find = teachers.find_speech if is_speech else teachers.find_sound
    voiced = [(row, active) for row in rows if (active := find(row["samples"])).sum() >= 20]
    embeddings = teachers.embed_speakers(
        [row["samples"][np.flatnonzero(active.repeat(SPEECH_HOP))] for row, active in voiced]
    )
    return {
        row["path"]: {"active": active, "cycles": find_cycles(row["samples"]), "embedding": embedding}
        for (row, active), embedding in zip(voiced, embeddings, strict=True)
    }


def _analysed(name: str) -> list[dict]:
    """The annotations are kept, so a machine that is given them needs none of the models that make them."""
    rows, kept = _recordings(name), WORK / f"{name}-annotations.joblib"
    if not kept.exists():
        with write_whole(kept, "wb") as file:
            joblib.dump(_annotate(rows, name == "speech"), file)
    annotations = joblib.load(kept)
    return [row | annotations[row["path"]] for row in rows if row["path"] in annotations]


def _gender_classifier(adults: list[dict]) -> tuple[LogisticRegression, set[str]]:
    """A classifier on the embeddings, and the speakers whose own word one that is fitted to others firmly denies."""
    embeddings, female = (
        np.array([row["embedding"] for row in adults]),
        np.array([r["gender"] == "female" for r in adults]),
    )
    speakers = [row["speaker"] for row in adults]
    clips, classifier = Counter(speakers), LogisticRegression(C=10, class_weight="balanced", max_iter=500)
    weights = {"sample_weight": np.array([1 / clips[speaker] for speaker in speakers])}
    logits = cross_val_predict(
        classifier, embeddings, female, groups=speakers, cv=GroupKFold(5), method="decision_function", params=weights
    )
    agreement = Counter()
    for row, margin in zip(adults, np.where(female, logits, -logits), strict=True):
        if row["corpus"] in _SELF_DECLARED:
            agreement[row["speaker"]] += margin / clips[row["speaker"]]
    doubted = {speaker for speaker, margin in agreement.items() if margin < _WRONG_LABEL_LOGIT}
    return classifier.fit(embeddings, female, **weights), doubted


def _voiceprints(rows: list[dict]) -> dict[str, np.ndarray]:
    """Each speaker's mean embedding, on its first principal axes."""
    by_speaker = defaultdict(list)
    for row in rows:
        by_speaker[row["speaker"]].append(row["embedding"])
    means = np.array([np.mean(vectors, axis=0) for vectors in by_speaker.values()])
    means -= means.mean(axis=0)
    reduced = means @ np.linalg.svd(means, full_matrices=False)[2][:VOICEPRINT_SIZE].T
    return dict(zip(by_speaker, reduced / np.linalg.norm(reduced, axis=1, keepdims=True), strict=True))


def _voice(row: dict, female: bool | None, speaker: str, **more: object) -> Voice:
    return Voice(row["samples"], row["active"], *row["cycles"], female, speaker, row["corpus"], **more)


def _guessed_genders(rows: list[dict], classifier: LogisticRegression) -> dict[str, bool]:
    """For people whose gender is not given: where the embeddings and the pitch of their calmer sounds agree."""
    by_person = defaultdict(list)
    for row in rows:
        by_person[row["source"]].append(row)
    genders = {}
    for person, own in by_person.items():
        pitches = sorted(filter(None, (_voice(row, None, person).median_hz for row in own)))
        if len(pitches) >= 3:
            logit, low_hz = classifier.decision_function([row["embedding"] for row in own]).mean(), pitches[1]
            if (logit > 1 and low_hz > 190) or (logit < 0 and low_hz < 150):
                genders[person] = bool(logit > 0)
    return genders


def load(
    held_out_corpora: tuple[str, ...] = HELD_OUT_CORPORA, percent: int = _HELD_OUT_PERCENT
) -> tuple[Corpus, Corpus]:
    """What to train on, and what is held out. Doubted labels are unknown in both."""
    rows, rooms = _analysed("speech"), [row["samples"] for row in _recordings("rooms")]
    classifier, doubted = _gender_classifier([row for row in rows if is_adult(row["age"])])
    voiceprints = _voiceprints(rows)
    kept, held = (Corpus([], rooms=rooms, corpus_boost=_CORPUS_BOOST) for _ in range(2))
    for row in rows:
        speaker, years = row["speaker"], int(row["age"]) if row["age"].isdigit() else None
        child = False if is_adult(row["age"]) else True if years and years <= _OLDEST_CHILD else None
        female = row["gender"] == "female" if child is False and speaker not in doubted else None
        emphasis = 2.5 if row["age"] in _OLDER or (years or 0) >= 45 else 1.0
        is_held = is_held_out(speaker, _HELD_OUT_CHILDREN_PERCENT if child else percent)
        side = held if is_held or row["corpus"] in held_out_corpora else kept
        side.voices.append(
            _voice(row, female, speaker, voiceprint=voiceprints[speaker], child=child, emphasis=emphasis)
        )
    rows = _analysed("vocal")
    genders = _guessed_genders([row for row in rows if row["kind"] != "baby"], classifier)
    for row in rows:
        side, female = held if is_held_out(row["source"]) else kept, genders.get(row["source"])
        voice = _voice(row, female, row["source"], child=None if row["kind"] == "baby" else False)
        sounds = side.murmurs if row["kind"] in _MURMURS else side.shouts if row["kind"] in _SHOUTS else side.laughs
        sounds.append(voice)
    rows = _recordings("nonspeech")
    # One band and one singer's corpus would otherwise be most of the song.
    minutes = Counter()
    for row in rows:
        minutes[row["corpus"], row["kind"]] += float(row["duration"]) / 60
    for row in rows:
        side = held if is_held_out(row["source"], 15 if row["kind"] == "song" else _HELD_OUT_PERCENT) else kept
        sounds = {"music": side.music, "song": side.songs, "noise": side.noises}[row["kind"]]
        copies = float(row["duration"]) / 20
        if row["kind"] == "song":
            copies *= 8 / max(minutes[row["corpus"], "song"], 1) ** 0.5
        sounds += [row["samples"]] * max(round(copies), 1)  # Longer ones are drawn more often.
    return kept, held
