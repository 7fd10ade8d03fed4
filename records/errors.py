"""The error that means the user's input is at fault."""


class InputError(ValueError):
    """Bad input. The message names the file, the place and the remedy; commands print it and exit with 2."""
