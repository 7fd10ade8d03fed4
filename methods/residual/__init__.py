"""Our own method: learn the relations that healthy coils obey, and watch what they leave unexplained."""
