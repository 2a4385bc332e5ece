"""Archives, and web servers on the loopback address."""

import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from corpora import read_tree
from support import FEMALE_CLIP, MALE_CLIP, run_command

import voxtally
from voxtally.errors import without_secrets
from voxtally.storage import remote


class Handler(BaseHTTPRequestHandler):
    """Like `python -m http.server`, it ignores ranges, except under /ranges. /signed wants its signature intact."""

    def do_GET(self):
        content, status = (MALE_CLIP if "id=2" in self.path else FEMALE_CLIP).read_bytes(), 200
        if "missing" in self.path or (self.path.startswith("/signed") and "%2F%7Esecret" not in self.path):
            self.send_error(404 if "missing" in self.path else 403)
            return
        headers = {"Last-Modified": "Mon, 31 Mar 2025 06:00:00 GMT"}
        if self.path.startswith("/ranges") and "Range" in self.headers:
            first, last = map(int, self.headers["Range"].removeprefix("bytes=").split("-"))
            headers["Content-Range"] = f"bytes {first}-{last}/{len(content)}"
            content, status = content[first : last + 1], 206
        self.send_response(status)
        for header in (*headers.items(), ("Content-Length", len(content))):
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(content[: 50_000 if "cut" in self.path else None])

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def site():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize("path", ["plain/f.wav", "ranges/f.wav", "plain/a::b c.wav"])
def test_a_file_of_many_blocks_is_read_with_or_without_ranges(site, path, monkeypatch):
    monkeypatch.setattr(remote, "_BLOCK_BYTES", 20_000)
    assert voxtally.classify(f"{site}/{path}") == voxtally.classify(FEMALE_CLIP)


def test_a_download_that_breaks_off_is_an_error(site):
    with pytest.raises(voxtally.AudioError, match="cannot be read"):
        voxtally.classify(f"{site}/cut.wav")


def test_no_secret_reaches_a_name_a_message_a_result_or_the_state(site, tmp_path):
    def urls(day):
        good = f"X-Amz-Signature=%2F%7Esecret{day}&t=secret{day}"
        with_login = site.replace("://", "://ann:secret@")
        return [f"{with_login}/signed/f.wav?{good}", *(f"{site}/signed/get?id={n}&{good}" for n in (1, 2))]

    bad = [f"{site}/signed/expired.wav?sig=secret", f"{site}/signed/missing.wav?token=secret"]
    done = run_command("segment", *urls(1), *bad, "-f", "json", "-j1", "-o", tmp_path / "r")
    assert "expired.wav: cannot be read (the server answers 403)\n" in done.stderr
    assert "missing.wav: cannot be read (No such file or directory)\n" in done.stderr
    assert "secret" not in f"{done.stdout}{done.stderr}{read_tree(tmp_path)}"
    assert all(one.result for one in voxtally.segment_archive(urls(2), tmp_path / "r", "json", jobs=1))
    assert voxtally.tally(tmp_path / "r").total.recordings == 3
    outcomes = list(voxtally.classify_many([*urls(1), *bad], jobs=1, checkpoints=tmp_path / "kept"))
    assert "secret" not in f"{outcomes}{read_tree(tmp_path)}"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("https://h/a.wav?sv=1&se=2&sig=a%3D: gone", "https://h/a.wav: gone"),
        ("url='https://h/a.wav?Key-Pair-Id=1&id=7'", "url='https://h/a.wav?id=7'"),
        ("https://t0ken@h/a b.wav#access_token=1", "https://h/a b.wav"),
        ("zip://a.wav::sftp://ann:p@ss@h/x.zip", "zip://a.wav::sftp://h/x.zip"),
        ("s3://bucket/who? me@home.wav", "s3://bucket/who? me@home.wav"),
        ("abfs://container@account/a.wav", "abfs://container@account/a.wav"),
    ],
)
def test_secrets_go_and_names_stay(text, expected):
    assert without_secrets(text) == expected == without_secrets(expected)


def test_members_and_folders_of_a_zip_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with zipfile.ZipFile("x.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(FEMALE_CLIP, "d/f.wav")
        archive.write(MALE_CLIP, "d/e/m.wav")
    assert voxtally.classify("zip://d/f.wav::x.zip") == voxtally.classify(FEMALE_CLIP)
    outcomes = voxtally.classify_many(f"zip://::file://{tmp_path}/x.zip", jobs=1)
    assert [one.result.label for one in outcomes] == ["male", "female"]
    for reused in (False, True):
        saved = [one.result for one in voxtally.segment_archive("zip://d::x.zip", "r", jobs=1)]
        assert [(one.output, one.reused) for one in saved] == [("r/e/m.wav.csv", reused), ("r/f.wav.csv", reused)]
