"""What a network is taught about a voice, as one vector for each step. All zeros teaches nothing."""

import math

import numpy as np

from voxtally.training.augmentation.corpus import VOICEPRINT_SIZE, Voice

SOUNDS = ("speech", "song", "music", "noise")
SPEECH, SONG, MUSIC, NOISE = range(len(SOUNDS))
FEMALE_TO_MALE_FORMANTS = 1.17

# Each kind of voice has a column, which is positive for that kind and whose size is its weight in the loss.
VOICES = ("female", "child")
FEMALE, CHILD = range(len(VOICES))
# The height of the formants: about -1 for men, 1 for women and 3 for children, moved by any change of speed.
TRACT = len(VOICES)
VOICEPRINT = slice(TRACT + 1, TRACT + 1 + VOICEPRINT_SIZE)
TARGET_COUNT = VOICEPRINT.stop


def targets_of(
    voice: Voice, female: bool | None, child: bool | None, weight: float, formant_ratio: float
) -> np.ndarray:
    """For the voice with its formants moved by a ratio, after which it sounds `female` or not, and a `child` or not."""
    targets = np.zeros(TARGET_COUNT, np.float32)
    for column, flag in ((FEMALE, female), (CHILD, child)):
        targets[column] = 0 if flag is None else weight if flag else -weight
    if voice.child or voice.female is not None:
        usual = 3 if voice.child else 1 if voice.female else -1
        targets[TRACT] = usual + 2 * math.log(formant_ratio, FEMALE_TO_MALE_FORMANTS)
    if voice.voiceprint is not None and (female, child) == (voice.female, voice.child):
        targets[VOICEPRINT] = voice.voiceprint
    return targets
