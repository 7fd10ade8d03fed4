"""One small function per physical relation. The set-up model and the in-bar kernel both call these."""
