import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("OMP_NUM_THREADS", "1")

import pytest
import support
from hypothesis import HealthCheck, settings

import voxtally
from voxtally.audio.reader import read_audio

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=50, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of labelled audio and golden values beside the checkout."""
    if not (support.SHARED / "data").is_dir():
        pytest.skip("needs ../shared")
    return support.SHARED


@pytest.fixture(scope="session")
def female_samples():
    return read_audio(support.FEMALE_CLIP)


@pytest.fixture(scope="session")
def male_samples():
    return read_audio(support.MALE_CLIP)


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    """The table of a small labelled corpus, which tests must not change."""
    from labelled import make_corpus

    return make_corpus(tmp_path_factory.mktemp("corpus"))


@pytest.fixture(scope="session")
def accurate():
    try:
        return voxtally.load_model("accurate")
    except voxtally.ModelError:
        if os.environ.get("CI"):
            raise
        pytest.skip("needs the pretrained files from Hugging Face")
