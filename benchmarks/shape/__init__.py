"""The questions and the truth of the four strip shape tracks.

``tables`` splits the segments, and ``exams`` and ``rerolled_exams`` put them to methods. Graphs are scored against
``true_graph``. Explanations and advice are scored by a ``trial``, which rolls the coil again.
"""
