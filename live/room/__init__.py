"""The control room: the screens that a browser gets from a running line."""
