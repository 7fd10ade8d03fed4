"""The simulated mill against outside figures. ``run.validate`` does it all; each other module is one source."""
