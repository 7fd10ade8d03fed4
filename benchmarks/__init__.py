"""Scoring methods, and the commands that are built on that. From the bottom up:

``scoring`` turns a table of cases into figures with intervals, and ``output`` writes pages and folders.
``tracks`` has a folder for each family of tracks, with its data, truth and file forms.
``runner`` puts those to methods, in processes and through the cache.
``reports`` writes the scorecard. ``run`` joins them, and every other command has a module or folder of its own.
"""
