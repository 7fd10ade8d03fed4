"""The line at a glance."""
