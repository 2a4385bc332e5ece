import json
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict

import pytest
from support import FEMALE_CLIP, RATE
from web_support import PATIENCE, StandIn, client_of, open_live, serving

import voxtally
from voxtally.errors import ModelError
from voxtally.models.loading import usable_models

CLIP = {"file": FEMALE_CLIP.read_bytes()}


def test_a_client_chooses_among_the_usable_models(client):
    assert sorted(client.get("/api/info").json()["models"]) == usable_models()
    answer = client.post("/api/classify", files=CLIP, data={"model": "tree"}).json()
    assert answer == asdict(voxtally.classify(FEMALE_CLIP, model="tree"))
    for route in ("segment", "take"):
        assert client.post(f"/api/{route}", files=CLIP, data={"model": "tree"}).json()["model"]["name"] == "tree"


def test_a_model_is_never_taken_for_a_path(client, tmp_path):
    voxtally.load_model().save(path := tmp_path / "mine.safetensors")
    for route in ("classify", "segment", "speakers", "overview", "take"):
        answer = client.post(f"/api/{route}", files=CLIP, data={"model": str(path)})
        assert (answer.status_code, "this server offers default" in answer.json()["detail"]) == (422, True)


def test_a_slow_first_use_holds_up_no_one_and_its_error_is_passed_on(monkeypatch):
    began, go = threading.Event(), threading.Event()

    def download(name):
        began.set()
        go.wait(PATIENCE)
        raise ModelError(name, "its files cannot be downloaded")

    with serving() as address, client_of(address) as client, ThreadPoolExecutor(1) as pool:
        with monkeypatch.context() as patch:
            patch.setattr("voxtally.web.models.load_model", download)
            waiting = pool.submit(client.post, "/api/classify", files=CLIP, data={"model": "tree"})
            assert began.wait(PATIENCE)
            assert client.post("/api/classify", files=CLIP).is_success
            go.set()
            assert waiting.result().json()["detail"] == "tree: its files cannot be downloaded"
        assert client.post("/api/classify", files=CLIP, data={"model": "tree"}).is_success


@pytest.mark.parametrize(("kind", "live_model"), [("accurate", "default"), ("frame-network", "mine")])
def test_live_audio_stays_with_a_fast_model(kind, live_model, dialogue):
    own = StandIn("mine", kind, child=9)
    stream = voxtally.Stream(RATE, model=own if live_model == "mine" else None)
    with serving(model=own) as address, client_of(address) as client, open_live(address, max_queue=None) as socket:
        info = client.get("/api/info").json()
        assert (info["models"][0], info["live_model"]["name"]) == ("mine", live_model)
        assert client.post("/api/classify", files=CLIP).json()["label"] == "child"
        socket.send(pcm := dialogue[44 : 44 + 4 * RATE])
        socket.send("finish")
        assert list(map(json.loads, socket)) == list(map(asdict, stream.push(pcm) + stream.finish()))
