"""The compiled in-bar step: strip, stands and loopers, then sensors, then controllers, every 20 ms."""
