import logging

import numpy as np
import odd_files
import pytest
from web_support import client_of, serving


@pytest.fixture(autouse=True)
def no_server_errors(caplog):
    yield
    assert [record.getMessage() for record in caplog.get_records("call") if record.levelno >= logging.ERROR] == []


@pytest.fixture(scope="module")
def address():
    with serving() as address:
        yield address


@pytest.fixture(scope="module")
def client(address):
    with client_of(address) as client:
        yield client


@pytest.fixture(scope="session")
def dialogue(female_samples, male_samples):
    """A WAV file of a female voice, then a male one."""
    return odd_files.wav(np.concatenate([female_samples, male_samples]))
