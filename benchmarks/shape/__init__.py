"""What the strip shape tracks score against: the mill's true graph, generated graphs, and distances between graphs."""
