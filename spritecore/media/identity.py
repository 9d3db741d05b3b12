"""Telling a result's source from another file that has been saved at its path."""

import hashlib
from functools import lru_cache
from pathlib import Path


def digest_of(*files: Path) -> str:
    """Of what the files hold, so that it stays the same when they are moved or copied."""
    stats = ((file, file.stat()) for file in files)
    parts = (_digest(file.absolute(), (stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)) for file, stat in stats)
    return hashlib.sha256(b"".join(parts)).hexdigest()


@lru_cache(16)
def _digest(path: Path, version: tuple[int, ...]) -> bytes:
    """`version` only keeps the cache from answering for a file that has changed."""
    return bytes.fromhex(sha256_of(path))


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
