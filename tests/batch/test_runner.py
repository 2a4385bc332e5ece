import os
from itertools import count, islice
from unittest import mock

import pytest
from faulty_jobs import FaultyJob
from support import FEMALE_CLIP

import voxtally
from voxtally.audio.inputs import Input
from voxtally.batch.runner import run_job
from voxtally.options import Resources


def run(tasks, **resources):
    with mock.patch("voxtally.batch.runner.iter_tasks", lambda tasks, are_clips: tasks):
        yield from run_job(
            FaultyJob(), ([Input(name, name) for name in task] for task in tasks), Resources(**resources)
        )


def is_alive(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return True


def test_a_crash_and_a_bug_fail_alone_and_are_named():
    outcomes = list(run([["a", "crash", "b"], ["bug", "c"]], jobs=2))
    assert [one.path for one in outcomes if one.result] == ["a", "b", "c"]
    assert outcomes[1].error.startswith("crash: its worker crashed")
    assert outcomes[3].error == "bug: the analysis failed (ZeroDivisionError: a bug)"
    assert [one.error.kind for one in outcomes if one.error] == ["crashed", "crashed"]
    assert not any(is_alive(one.result) for one in outcomes if one.result)


def test_a_crash_shows_the_workers_last_words_and_requests_do_not_come_on_its_standard_input():
    crashed, fine = run([["abort"], ["stdin"]], jobs=2, timeout=60)
    assert crashed.error.startswith("abort: its worker crashed (SIGABRT: libcodec: out of buffers")
    assert fine.error is None


@pytest.mark.parametrize("error", [KeyError("stop"), OSError("stop"), voxtally.AudioError("stop")])
def test_raising_in_progress_cancels(error):
    def cancel(seconds, total):
        raise error

    with pytest.raises(type(error)) as raised:
        next(voxtally.classify_many([FEMALE_CLIP] * 2, jobs=1, progress=cancel))
    assert raised.value is error


@pytest.mark.parametrize(("size", "jobs", "expected"), [(9 << 20, 2, True), (9 << 20, 1, False), (9, 2, False)])
def test_only_a_long_recording_with_a_core_to_spare_is_read_ahead(size, jobs, expected, tmp_path):
    with open(path := tmp_path / "show.mp3", "wb") as file:
        file.truncate(size)
    job = mock.Mock(run=lambda items, progress: [item.read_ahead for item in items])
    assert next(run_job(job, [Input(str(path), "show")], Resources(jobs))).result is expected


def test_a_hang_fails_alone_while_slow_progress_does_not():
    hang, slow = run([["hang"], ["slow"]], jobs=2, timeout=3)
    assert hang.error == "hang: its worker made no progress for 3 s, and was stopped"
    assert (hang.error.kind, slow.error) == ("timeout", None)


def test_one_job_or_one_input_stays_in_this_process():
    assert {one.result for one in [*run([["a"], ["b"]], jobs=1), *run([["a"]], jobs=4)]} == {os.getpid()}


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_full_disk_stops_the_batch(jobs):
    with pytest.raises(OSError, match="No space"):
        list(run([["a"], ["full"]], jobs=jobs))


def test_endless_inputs_are_taken_lazily_and_closing_ends_the_workers():
    numbers = count()
    outcomes = run(([str(number)] for number in numbers), jobs=2)
    taken = list(islice(outcomes, 200))
    outcomes.close()
    assert [one.path for one in taken] == list(map(str, range(200)))
    assert next(numbers) < 300
    assert not any(is_alive(one.result) for one in taken)
