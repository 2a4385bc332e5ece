import matplotlib
import numpy as np
import pytest
from matplotlib.colors import to_rgb
from matplotlib.image import imread
from support import FEMALE_CLIP, RATE

import voxtally
from voxtally.plots.explanation import draw_explanation
from voxtally.plots.style import COLOURS, render
from voxtally.plots.tree import draw_tree
from voxtally.training.tree.fit import fit_tree


def test_each_voice_is_drawn_where_it_speaks(tmp_path, female_samples, male_samples):
    settings = dict(matplotlib.rcParams)
    voxtally.plot(np.concatenate([female_samples, male_samples]), tmp_path / "p.png", sample_rate=RATE)
    pixels = imread(tmp_path / "p.png")[..., :3]
    female, male = (
        np.nonzero(np.abs(pixels - to_rgb(COLOURS[label])).max(axis=2) < 0.01)[1] for label in ("female", "male")
    )
    assert np.percentile(female, 95) < 0.55 * pixels.shape[1] < np.percentile(male, 5)
    assert settings == dict(matplotlib.rcParams)


@pytest.mark.parametrize("length", [0, 1])
def test_audio_without_length_still_gives_a_picture(length):
    plotted = voxtally.plot(np.zeros(length), sample_rate=RATE)
    explained = draw_explanation(voxtally.explain(np.zeros(length), sample_rate=RATE))
    assert all(render(figure, "pdf").startswith(b"%PDF") for figure in (plotted, explained))
    assert plotted.get_suptitle() == "no female or male speech"


def test_a_wrong_ending_is_refused_before_any_work():
    with pytest.raises(voxtally.FormatError, match=r"must end in \.png"):
        voxtally.plot("missing.wav", "picture.wav")


def test_a_small_tree_is_drawn_whole_and_a_large_one_in_part():
    explanation = voxtally.explain(FEMALE_CLIP, model="tree")
    texts = [text.get_text() for text in draw_explanation(explanation).axes[0].texts]
    assert len(texts) == len(explanation.model.tree)
    assert sum("it is" in text for text in texts) == len(explanation.paths[0].questions)
    rng = np.random.default_rng(0)
    large = fit_tree(rng.random((900, 20)), rng.random(900) < 0.5, voxtally.TreeSettings(max_depth=25))
    assert len(draw_tree(large, "").axes[0].texts) == 63 < len(large)
