"""Recordings of any length and format to time, cut from the radio-like dev programmes."""

import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT.parent / "shared"
CACHE = Path(os.environ.get("VOXTALLY_BENCHMARK_CACHE", ROOT / "build" / "benchmarks"))

_STEREO = ["-ar", "44100", "-ac", "2"]
_ENCODINGS = {
    ".wav": ["-ar", "16000", "-ac", "1"],
    ".44k.wav": _STEREO,
    ".flac": [*_STEREO, "-sample_fmt", "s16"],
    ".mp3": [*_STEREO, "-b:a", "128k", "-compression_level", "9"],
    ".m4a": [*_STEREO, "-b:a", "128k", "-aac_coder", "fast"],
    ".opus": ["-ac", "2", "-b:a", "64k", "-compression_level", "0"],
    ".mp4": [*_STEREO, "-b:a", "128k", "-aac_coder", "fast", "-c:v", "libx264", "-preset", "ultrafast"],
}
SUFFIXES = tuple(_ENCODINGS)
_ENCODINGS |= {".vbr.mp3": [*_STEREO, "-q:a", "4", "-compression_level", "9"], ".aac": _ENCODINGS[".m4a"]}
_ENCODED_SECONDS = 600  # Longer inputs repeat this much, since encoding takes longer than all that is timed.


def recording(seconds: float, suffix: str = ".wav") -> Path:
    """A cached recording. `.wav` is 16 kHz mono, the rest stereo at 44.1 or 48 kHz, and `.mp4` has a picture."""
    path = CACHE / "inputs" / f"{seconds:g}s{suffix}"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        if seconds > _ENCODED_SECONDS:
            source = ["-stream_loop", "-1", "-i", recording(_ENCODED_SECONDS, suffix)]
            source += _ENCODINGS[suffix] if suffix == ".flac" else ["-c", "copy"]
        else:
            programmes = sorted((SHARED / "data" / "dev" / "programmes").glob("*.opus"))
            source = [argument for programme in programmes for argument in ("-i", programme)]
            if suffix == ".mp4":
                source += ["-f", "lavfi", "-i", "testsrc=size=320x180:rate=25", "-map", f"{len(programmes)}:v"]
            source += ["-filter_complex", f"concat=n={len(programmes)}:v=0:a=1", *_ENCODINGS[suffix]]
        partial = path.with_name(f"partial-{os.getpid()}-{path.name}")
        subprocess.run(["ffmpeg", "-v", "error", "-nostdin", *source, "-t", str(seconds), partial], check=True)
        partial.replace(path)
    return path
