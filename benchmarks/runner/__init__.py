"""Running methods on data sets: content-keyed tasks, their cache, and the child processes that hold the methods."""
