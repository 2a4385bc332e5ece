from dataclasses import replace

import numpy as np
import pytest

from voxtally import load_model
from voxtally.analysis.frames import Frames
from voxtally.analysis.smoothing import find_voices
from voxtally.options import Options


@pytest.mark.parametrize(("voice_in_gaps", "is_kept"), [(0.4, True), (0.99, False)])
def test_a_reply_needs_less_evidence_between_gaps_that_are_too_short_to_count_as_pauses(voice_in_gaps, is_kept):
    model, lengths = load_model(), [50, 3, 12, 3, 50]
    speech, female = np.repeat([[0.99, voice_in_gaps, 0.99, voice_in_gaps, 0.99], [-4, 0, 1.5, 0, -4]], lengths, axis=1)
    rows = np.broadcast_arrays(speech, 0, 0, 1 - speech, female, -6, -26, np.nan)
    costs = replace(model.costs, voice_change=20, voice_change_in_pause=4)
    voices = find_voices(Frames(model.classes, np.array(rows, "f4")), costs, model.calibration, Options())
    assert voices.weight.all()
    assert (voices.run_logits[0, 53:65] > 0).tolist() == [is_kept] * 12
