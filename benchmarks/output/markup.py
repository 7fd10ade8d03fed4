"""Markdown tables, and text that stays text."""

import re
from collections.abc import Iterable, Sequence

# An underscore inside a word is no markup, and fault names are full of them.
_MARKUP = re.compile(r"[\\`*\[\]<>|&~$@#]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")
_ILLEGAL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
MOST_COMMENT_CHARACTERS = 60_000  # GitHub refuses a comment of more than 65,536


def plain(text: str) -> str:
    """Text that Markdown shows as it is."""
    return _MARKUP.sub(r"\\\g<0>", legal(" ".join(text.split())))


def legal(text: str) -> str:
    """Without the characters that XML and HTML cannot hold, even escaped."""
    return _ILLEGAL.sub("\ufffd", text)


def fitted(blocks: Iterable[str], whole: str) -> str:
    """A page that fits a comment on a pull request. If it must be cut, it points to the file ``whole``."""
    page = "\n\n".join(blocks) + "\n"
    if len(page) <= MOST_COMMENT_CHARACTERS:
        return page
    kept = page[:MOST_COMMENT_CHARACTERS].rpartition("\n")[0]
    return f"{kept}\n\nCut short here. `{whole}` has the rest.\n"


def table(head: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = (head, ["---"] * len(head), *rows)
    return "\n".join(f"| {' | '.join(plain(str(cell)) for cell in line)} |" for line in lines)
