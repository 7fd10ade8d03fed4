"""Figures. Each function returns a ``matplotlib.figure.Figure`` and leaves pyplot's global state alone."""
