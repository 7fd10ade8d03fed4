"""Mills, products, faults and suites as TOML, and the labelled data sets made from them."""
