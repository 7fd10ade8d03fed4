"""From a plant's own coils to a mill file, and to test coils that carry the plant's real noise."""
