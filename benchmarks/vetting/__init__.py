"""Holding a method to a plant's acceptance criteria."""
