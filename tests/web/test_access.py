import pytest
from fastapi import FastAPI
from web_support import client_of, open_live, serving
from websockets.exceptions import InvalidStatus

from voxtally.web.app import create_app

TOKEN = "a-test-token"


@pytest.fixture(scope="module")
def guarded():
    with serving(token=TOKEN, host_names=["Voices.example"]) as address:
        yield address


@pytest.mark.parametrize("host", ["localhost", "LOCALHOST:80", "127.0.0.1:1", "[::1]:8000"])
def test_loopback_names_are_served(client, host):
    assert client.get("/health", headers={"Host": host, "Origin": f"http://{host}"}).json()["status"] == "ok"


@pytest.mark.parametrize(
    "headers",
    [
        *({"Host": host} for host in ("other.example", "localhost.other.example", "192.0.2.1", "[", "")),
        *({"Origin": origin} for origin in ("https://other.example", "null", "http://127.0.0.1:1")),
    ],
    ids=str,
)
def test_another_site_is_refused(client, headers):
    for answer in (client.get("/", headers=headers), client.post("/api/classify", headers=headers)):
        assert answer.status_code == 403
        assert next(iter(headers)) in answer.json()["detail"]


def test_another_sites_page_cannot_open_the_websocket(address):
    with pytest.raises(InvalidStatus, match="403"), open_live(address, origin="https://other.example"):
        pass


def test_the_api_needs_the_token(guarded):
    with client_of(guarded) as client:
        assert client.get("/").status_code == client.get("/health").status_code == 200
        for given in (b"", b"Bearer wrong", b"Bearer \xe9", f"Basic {TOKEN}"):
            assert client.get("/api/info", headers={"Authorization": given}).status_code == 401
        assert client.post("/api/classify", params={"token": TOKEN}).status_code == 401
        for host, status in {"voices.example": 200, "192.0.2.1": 200, "other.example": 403}.items():
            headers = {"Authorization": f"Bearer {TOKEN}", "Host": host}
            assert client.get("/api/info", headers=headers).status_code == status


def test_the_websocket_needs_the_token(guarded):
    with pytest.raises(InvalidStatus, match="401"), open_live(guarded):
        pass
    with open_live(guarded, f"sample_rate=16000&token={TOKEN}") as socket:
        socket.send(bytes(8000))
        assert "label" in socket.recv()


def test_the_token_holds_when_mounted_in_another_application():
    outer = FastAPI()
    outer.mount("/voices", create_app(token=TOKEN))
    with serving(app=outer) as address, client_of(address) as client:
        assert client.get("/voices/").status_code == 200
        assert client.get("/voices/api/info").status_code == 401


def test_only_the_pages_own_files_are_served(client):
    assert client.get("/static/main.js").headers["Content-Type"].startswith("text/javascript")
    assert client.get("/static/..%2Fapp.py").status_code == client.get("/static/app.py").status_code == 404
