"""Which encoding a text file has. chardet decides, from the lines that can tell."""

from functools import lru_cache
from pathlib import Path

import chardet

from millbench.records.importing.names import tidy

_CHUNK_BYTES, _ENOUGH_BYTES = 1_000_000, 20_000
_UNIT_SIGNS = ("°c", "μm")


def encoding_of(path: Path, expected_words: tuple[str, ...]) -> str | None:
    """None if it is no text. A few accents fit many encodings, and the words that a mapping expects tell them apart."""
    return _detected(_telling_lines(path), expected_words)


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
def _detected(telling: bytes, words: tuple[str, ...]) -> str | None:
    def words_shown(encoding: str | None) -> int:
        text = tidy(telling[:_ENOUGH_BYTES].decode(encoding, "replace")).casefold() if encoding else ""
        return sum(tidy(word).casefold() in text for word in (*words, *_UNIT_SIGNS) if not word.isascii())

    ranked = chardet.detect_all(
        telling, ignore_threshold=True, encoding_era=chardet.EncodingEra.MODERN_WEB, prefer_superset=True
    )
    return max((each["encoding"] for each in ranked), key=words_shown)
