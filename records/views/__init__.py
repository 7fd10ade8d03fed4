"""Views of a coil's signals: aligned by strip position, and cut down to the variables that a method works on."""
