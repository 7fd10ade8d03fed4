"""From an off-spec finishing temperature to its root cause: risks, a knowledge graph and a Bayesian network."""
