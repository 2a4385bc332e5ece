"""Tell whether a file has changed, and know it again under another name, without reading all of it."""

import hashlib
import os
import stat
import zlib
from contextlib import suppress

from voxtally.storage.remote import open_store

_PIECES, _PIECE_BYTES = 64, 128 << 10


def local_fingerprint(path: str) -> str:
    """Its size, its time, and a checksum of its middle. Recordings of one length are often unpacked with one time."""
    status, middle = os.stat(path), 0
    if stat.S_ISREG(status.st_mode):
        with suppress(OSError), open(path, "rb", buffering=0) as file:
            file.seek(status.st_size // 2)
            middle = zlib.crc32(file.read(4096))
    return f"{status.st_size}:{status.st_mtime_ns}:{middle}"


def remote_fingerprint(url: str) -> str:
    with open_store(url) as (store, path):
        info = store.info(path)
    # `store.ukey` hashes all of `info`, whose keys depend on whether it came from a listing.
    stamps = ("ETag", "etag", "CRC", "mtime", "Last-Modified", "created")
    return f"{info['size']}:{next((info[key] for key in stamps if info.get(key)), '')}"


def timeless(fingerprint: str) -> str:
    """What stays of a local fingerprint when the file is copied or touched. A remote one stays whole."""
    parts = fingerprint.split(":")
    return f"{parts[0]}::{parts[2]}" if len(parts) == 3 and parts[2].isdigit() else fingerprint


def content_digest(path: str) -> str | None:
    """Of all of a local file up to 8 MB, and of as much, evenly spread, of a larger one. None for anything else."""
    if os.path.isfile(path):
        with suppress(OSError), open(path, "rb", buffering=0) as file:
            size = os.fstat(file.fileno()).st_size
            digest, last = hashlib.sha256(size.to_bytes(8)), max(size - _PIECE_BYTES, 0)
            count = min(-(-last // _PIECE_BYTES) + 1, _PIECES)
            for index in range(count):
                file.seek(index * _PIECE_BYTES if count < _PIECES else index * last // (count - 1))
                digest.update(zlib.crc32(file.read(_PIECE_BYTES)).to_bytes(4))  # Far cheaper than hashing it all.
            return digest.hexdigest()[:32]
    return None
