"""A real Dask scheduler with real workers, and a real S3-compatible server, all on the loopback address."""

import os
import subprocess
import sys
from unittest import mock

import fsspec
import pytest
from corpora import csv_rows, make_tree, read_tree
from distributed import Client, KilledWorker
from moto.server import ThreadedMotoServer
from support import FEMALE_CLIP, MALE_CLIP, run_command

import voxtally
from voxtally.audio.inputs import Input
from voxtally.batch import tasks
from voxtally.batch.cluster import _Submitted

_QUIET = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@pytest.fixture(scope="module")
def store():
    server = ThreadedMotoServer("127.0.0.1", port=0, verbose=False)
    server.start()
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            patch.delenv(name)
        for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
            patch.setenv(name, "dummy")
        for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"):
            patch.setenv(name, os.devnull)
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        patch.setenv("AWS_DEFAULT_REGION", "us-east-1")
        patch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{server.get_host_and_port()[1]}")
        patch.setenv("NO_PROXY", "127.0.0.1")
        s3 = fsspec.filesystem("s3", use_listings_cache=False)
        s3.mkdir("radio")
        for name, clip in (("a/show.wav", FEMALE_CLIP), ("b/show [1].wav", MALE_CLIP)):
            s3.pipe_file(f"radio/in/{name}", clip.read_bytes())
        yield s3
    server.stop()


@pytest.fixture(scope="module")
def cluster(store, tmp_path_factory):
    """The scheduler's file, and the two workers' processes."""
    folder = tmp_path_factory.mktemp("dask")
    address = str(folder / "scheduler.json")

    def start(*arguments):
        command = [sys.executable, "-m", "dask", *arguments, *_QUIET, "--scheduler-file", address]
        return subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL)

    processes = [start("scheduler", "--port", "0"), *(start("worker", "--no-nanny", "--nthreads", "1") for _ in "ab")]
    try:
        with Client(scheduler_file=address, timeout=120, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield address, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_cluster_reads_from_s3_writes_to_it_and_resumes(store, cluster):
    done = run_command("segment", "s3://radio/in", "-o", "s3://radio/out", "--scheduler", cluster[0])
    assert (done.returncode, done.stderr) == (0, "")
    assert (
        store.cat_file("radio/out/b/show [1].wav.csv").decode() == run_command("segment", MALE_CLIP, "-f", "csv").stdout
    )
    store.pipe_file("radio/in/a/show.wav", MALE_CLIP.read_bytes())
    outcomes = voxtally.segment_archive("s3://radio/in", "s3://radio/out", jobs=1)
    assert [one.result.reused for one in outcomes] == [False, True]
    assert [group.key for group in voxtally.tally("s3://radio/out", "folder").groups] == [("a",), ("b",)]


def test_a_manifest_and_its_output_may_be_urls(store):
    store.pipe_file("radio/in/list.csv", b"path\nb/show [1].wav\nmissing.wav\n")
    voxtally.label_manifest("s3://radio/in/list.csv", "s3://radio/labelled/list.csv", jobs=1)
    assert store.find("radio/labelled") == ["radio/labelled/list.csv"]
    rows = csv_rows(store.cat_file("radio/labelled/list.csv").decode())
    assert (rows[0]["voice_label"], rows[0]["error"]) == ("male", "")
    assert rows[1]["error"] == "s3://radio/in/missing.wav: cannot be read (No such file or directory)"
    with pytest.raises(voxtally.FormatError, match="also an input"):
        voxtally.label_manifest("s3://radio/in/list.csv", "s3://radio/in/list.csv")


def test_a_worker_killed_in_mid_run_costs_nothing(cluster, tmp_path, monkeypatch):
    monkeypatch.setattr(tasks, "_TASK_CLIPS", 3)
    archive = make_tree(tmp_path / "in", [f"{index}.wav" for index in range(60)])
    list(voxtally.segment_archive(archive, tmp_path / "here", jobs=1))
    outcomes = voxtally.segment_archive(archive, tmp_path / "there", scheduler=cluster[0])
    first = next(outcomes)
    cluster[1][0].kill()
    assert [one.error for one in (first, *outcomes)] == [None] * 60
    list(voxtally.segment_archive(archive, tmp_path / "there", jobs=1))  # Sweeps any draft of the dead worker.
    assert read_tree(tmp_path / "there") == read_tree(tmp_path / "here")


def test_files_whose_workers_all_die_fail_and_name_the_last():
    death = KilledWorker("task", mock.Mock(address="tcp://node7:1"), 3)
    (error,) = _Submitted(mock.Mock(**{"result.side_effect": death}), [Input("a.wav", "a.wav")]).result()
    assert (error.kind, "tcp://node7:1" in error.cause) == ("crashed", True)


def test_a_missing_scheduler_file_is_an_error_not_a_wait(tmp_path):
    with pytest.raises(voxtally.VoxtallyError, match="no Dask scheduler"):
        list(voxtally.classify_many(FEMALE_CLIP, scheduler=str(tmp_path / "none.json")))


def test_keys_with_two_slashes_or_colons_are_read_and_results_follow_a_moved_object(store):
    keys = ["odd//a/b.wav", "odd/c::d.wav", "odd/e//f.wav"]
    for key, clip in zip(keys, (FEMALE_CLIP, MALE_CLIP, MALE_CLIP), strict=True):
        store.pipe_file(f"radio/{key}", clip.read_bytes())
    outcomes = list(voxtally.segment_archive("s3://radio/odd", "s3://radio/odd-out", jobs=1))
    assert [(one.path, one.error) for one in outcomes] == [(f"s3://radio/{key}", None) for key in keys]
    store.cp_file("radio/odd//a/b.wav", "radio/odd/moved.wav")
    store.rm_file("radio/odd//a/b.wav")
    assert all(one.result.reused for one in voxtally.segment_archive("s3://radio/odd", "s3://radio/odd-out", jobs=1))
    assert voxtally.tally("s3://radio/odd-out").total.recordings == 3
