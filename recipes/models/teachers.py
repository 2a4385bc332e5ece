"""Two pretrained models that label the training speech. Neither is shipped, or needed to run voxtally.

Only their weights are used: pip install --no-deps silero-vad resemblyzer
"""

from functools import cache
from importlib.metadata import distribution

import librosa
import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import binary_closing, binary_dilation, uniform_filter1d

from voxtally.models.pretrained.runtime import Session, open_session
from voxtally.training.augmentation.acoustics import at_level
from voxtally.training.augmentation.corpus import SPEECH_HOP

_SILERO_HOP, _SILERO_CONTEXT = 512, 64
_ENCODER_SAMPLES = 25_600


@cache
def _silero() -> Session:
    path = distribution("silero-vad").locate_file("silero_vad/data/silero_vad_16k_sequence.onnx")
    return open_session(path.read_bytes())


def find_speech(samples: np.ndarray) -> np.ndarray:
    """A flag for each SPEECH_HOP. silero-vad says where speech is, and the level sharpens its edges."""
    padded = np.pad(samples * (0.5 / np.abs(samples).max()), (_SILERO_CONTEXT, -len(samples) % _SILERO_HOP))
    chunks = np.ascontiguousarray(sliding_window_view(padded, _SILERO_HOP + _SILERO_CONTEXT)[::_SILERO_HOP])
    state = np.zeros((1, 1, 128), np.float32)
    probability = _silero().run(None, {"input": chunks, "h": state, "c": state})[0].ravel()
    hops = len(samples) // SPEECH_HOP
    heard = np.interp((np.arange(hops) + 0.5) * SPEECH_HOP, np.arange(len(chunks)) * _SILERO_HOP, probability) > 0.5

    brightened = (samples - samples.mean() + np.diff(samples, prepend=samples[0]))[: hops * SPEECH_HOP]
    level = 10 * np.log10(uniform_filter1d(np.square(brightened).reshape(hops, -1).mean(axis=1), 3).clip(1e-12))
    floor, peak = np.percentile(level, (5, 95))
    speech = binary_dilation(heard, np.ones(9)) & (level > np.clip(floor + 6, peak - 35, peak - 15))
    return binary_dilation(binary_closing(np.pad(speech, 30), np.ones(25)), np.ones(3))[30:-30]


def find_sound(samples: np.ndarray) -> np.ndarray:
    """The same for a laugh or a sigh in a quiet room, by level alone."""
    level = uniform_filter1d(
        np.square(samples[: len(samples) // SPEECH_HOP * SPEECH_HOP]).reshape(-1, SPEECH_HOP).mean(1), 3
    )
    return binary_closing(np.pad(level > level.max() * 3e-3, 30), np.ones(15))[30:-30]


def embed_speakers(clips: list[np.ndarray]) -> np.ndarray:
    """Resemblyzer's unit vector for the first 1.6 s of each clip."""
    path = distribution("resemblyzer").locate_file("resemblyzer/pretrained.pt")
    encoder = torch.nn.ModuleDict(
        {"lstm": torch.nn.LSTM(40, 256, 3, batch_first=True), "linear": torch.nn.Linear(256, 256)}
    )
    weights = torch.load(path, map_location="cpu", weights_only=True)["model_state"]
    encoder.load_state_dict({name: weights[name] for name in encoder.state_dict()})
    mel = torch.tensor(librosa.filters.mel(sr=16_000, n_fft=400, n_mels=40))
    vectors = []
    for start in range(0, len(clips), 128):
        batch = np.stack([at_level(np.resize(clip, _ENCODER_SAMPLES), -26) for clip in clips[start : start + 128]])
        with torch.no_grad():
            spectrum = torch.stft(torch.tensor(batch), 400, 160, window=torch.hann_window(400), return_complex=True)
            last_state = encoder["lstm"]((mel @ spectrum.abs() ** 2).mT)[1][0][-1]
            vectors.append(torch.nn.functional.normalize(encoder["linear"](last_state).relu()).numpy())
    return np.concatenate(vectors)
