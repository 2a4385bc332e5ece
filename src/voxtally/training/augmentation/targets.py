"""What the network is taught about a voice, as one vector for each step. All zeros teaches nothing."""

import math

import numpy as np

from voxtally.models.declarations import Classes
from voxtally.training.augmentation.corpus import VOICEPRINT_SIZE, Voice

CLASSES = Classes(sounds=("speech", "song", "music", "noise"), voices=("female",))
SPEECH, SONG, MUSIC, NOISE, FEMALE = (CLASSES.position[name] for name in ("speech", "song", "music", "noise", "female"))
FEMALE_TO_MALE_FORMANTS = 1.17

# GENDER is positive for female, and its size is its weight in the loss.
# TRACT is the height of the formants: about 1 for women and -1 for men, moved by any change of speed.
GENDER, TRACT = 0, 1
VOICEPRINT = slice(2, 2 + VOICEPRINT_SIZE)
TARGET_COUNT = VOICEPRINT.stop


def targets_of(voice: Voice, female: bool | None, weight: float, formant_ratio: float) -> np.ndarray:
    """For the voice with its formants moved by a ratio, after which it sounds `female` or not."""
    targets = np.zeros(TARGET_COUNT, np.float32)
    if female is not None:
        targets[GENDER] = weight if female else -weight
        targets[TRACT] = (1 if voice.female else -1) + 2 * math.log(formant_ratio, FEMALE_TO_MALE_FORMANTS)
    if voice.voiceprint is not None and female == voice.female:
        targets[VOICEPRINT] = voice.voiceprint
    return targets
