"""From planned campaigns to a data set folder: rolling each, writing its tables, and joining them."""
