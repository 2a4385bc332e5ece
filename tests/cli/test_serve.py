import re
import signal
import socket
import subprocess

import httpx
import pytest
from click.testing import CliRunner
from support import COMMAND, FEMALE_CLIP
from web_support import PATIENCE
from websockets.sync.client import connect

from voxtally.cli.serve import command


def test_it_serves_on_loopback_and_ctrl_c_ends_it_in_mid_work():
    with subprocess.Popen([*COMMAND, "serve", "--port", "0"], stderr=subprocess.PIPE, text=True) as process:
        try:
            port = int(re.search(r"http://127\.0\.0\.1:(\d+)/", process.stderr.readline())[1])
            files = {"file": FEMALE_CLIP.read_bytes()}
            answer = httpx.post(f"http://127.0.0.1:{port}/api/classify", files=files, timeout=PATIENCE, trust_env=False)
            assert answer.json()["label"] == "female"
            with (
                socket.create_connection(("127.0.0.1", port)) as upload,
                connect(f"ws://127.0.0.1:{port}/api/live?sample_rate=16000", proxy=None, open_timeout=PATIENCE),
            ):
                upload.sendall(
                    b"POST /api/segment HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9999\r\n"
                    b"Content-Type: multipart/form-data; boundary=x\r\nExpect: 100-continue\r\n\r\n"
                )
                assert upload.recv(100).startswith(b"HTTP/1.1 100")
                process.send_signal(signal.SIGINT)
                assert process.wait(PATIENCE) == 0
            assert process.stderr.read() == ""
        finally:
            process.kill()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--host", "0.0.0.0"], "needs a token"),
        (["--host", ""], "needs a token"),
        (["--allow-host", "voices.example"], "needs a token"),
        (["--token", "short"], "8 or more"),
    ],
)
def test_unsafe_settings_are_wrong_usage(arguments, cause):
    result = CliRunner().invoke(command, arguments, env={"VOXTALLY_TOKEN": None})
    assert result.exit_code == 2
    assert cause in result.output


def test_a_port_in_use_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = CliRunner().invoke(command, ["--port", str(port)])
    assert result.exit_code == 1
    assert f"port {port}" in result.output
