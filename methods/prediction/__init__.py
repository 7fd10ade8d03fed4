"""Predicting whether a segment of strip has a shape defect, from what the mill did to it."""
