"""The files that the manual uses. They are installed so that ``millbench examples`` can copy them out."""
