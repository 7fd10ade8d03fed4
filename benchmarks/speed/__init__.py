"""Speed against peers, as ratios measured in one run on one core."""
