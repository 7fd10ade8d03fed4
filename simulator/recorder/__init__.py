"""What stands between the mill and a method. Nothing here reads a later sample, and nothing in the mill responds.

``stations`` is a healthy plant's recorder, and ``corruptions`` are the ways in which a channel's record goes wrong.
"""
