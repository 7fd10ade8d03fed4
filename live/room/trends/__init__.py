"""Channels along a coil, while it rolls and after."""
