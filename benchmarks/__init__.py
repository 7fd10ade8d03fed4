"""Tracks, metrics, the runner, the scorecard and reports.

The modules here are entry points: ``run``, ``cases`` and ``listing``. Every other command has a folder. A run rolls the
data of its ``subjects``, has the ``runner`` put it to methods, lets ``tracks`` and ``scoring`` judge the answers, and
writes ``reports``, ``plots`` and a ``webpage``.
"""
