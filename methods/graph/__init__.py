"""Learning what causes what from a table: NOTEARS-MLP, its hybrid with line order, and baselines."""
