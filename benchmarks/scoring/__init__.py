"""From a table of cases to figures with intervals: metrics, groups and the jackknife over campaigns."""
