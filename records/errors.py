"""The error that means the user's input is at fault."""

from collections.abc import Iterable
from difflib import get_close_matches

_MOST_LISTED = 15


class InputError(ValueError):
    """Bad input. The message names the file, the place and the remedy; commands print it and exit with 2."""


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """The remedy for an unknown name: its nearest neighbour, or else the choices."""
    choices = list(known)
    if nearest := get_close_matches(name.lower(), choices, n=1):
        return f"Did you mean {nearest[0]!r}?"
    return f"Choose from: {', '.join(choices[:_MOST_LISTED])}{', ...' if len(choices) > _MOST_LISTED else '.'}"
