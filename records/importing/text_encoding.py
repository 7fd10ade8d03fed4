"""Which encoding a text file has. chardet decides, from the lines that can tell."""

from functools import lru_cache
from pathlib import Path

import chardet

_CHUNK_BYTES, _ENOUGH_BYTES = 1_000_000, 20_000


def encoding_of(path: Path) -> str | None:
    """None if it is no text."""
    return _detected(_telling_lines(path))


def _telling_lines(path: Path) -> bytes:
    """Plain ASCII reads the same in every encoding, and pages of numbers would drown the few letters."""
    telling = b""
    with path.open("rb") as file:
        while len(telling) < _ENOUGH_BYTES and (chunk := file.read(_CHUNK_BYTES) + file.readline(_CHUNK_BYTES)):
            if b"\0" in chunk or not chunk.isascii():
                telling += b"".join(
                    line for line in chunk.splitlines(True) if b"\0" in chunk[:99] or not line.isascii()
                )
    return telling


@lru_cache(1)  # file after file has the same header
def _detected(telling: bytes) -> str | None:
    return chardet.detect(telling, encoding_era=chardet.EncodingEra.MODERN_WEB, prefer_superset=True)["encoding"]
