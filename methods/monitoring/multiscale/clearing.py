"""Moving averages that start afresh once a fault has ended, so that its alarm clears.

Beside each average runs Page's cumulative sum, turned round: the log odds that the latest rows are healthy, and not
as the average says. So the larger a fault was, the sooner its end is known.
"""

import numpy as np

from millbench.methods.arrays import Codes
from millbench.records.arrays import Floats
from millbench.records.kernels import cached_kernel

ENDED_LOG_ODDS = 7.0  # a thousand to one
LEAST_CALM = 0.25  # of the time scale, as a fault that comes and goes has not ended at its first lull


@cached_kernel()
def moving_average(values: Floats, ages: Codes, rows: int, are_sizes: bool, trust: Floats, state: Floats) -> Floats:
    """Exponentially weighted, skipping NaN. Healthy levels are normal about 0, and healthy sizes gamma about 1.

    `trust` is one over each column's long-run variance; with 0 an average never restarts. `state` holds the latest
    averages, their log odds, and for how many rows those have been positive. It is changed in place.
    """
    averages, healthy = np.empty(values.shape), 1.0 if are_sizes else 0.0
    for row in range(len(values)):
        if ages[row] == 0:
            state[0], state[1:] = healthy, 0.0
        for column in range(values.shape[1]):
            value, mean, log_odds = values[row, column], state[0, column], state[1, column]
            if not np.isnan(value):
                if not are_sizes:
                    calm = mean * (mean / 2 - value)
                else:
                    calm = np.log(mean) - value * (1 - 1 / mean) if mean > 1 and trust[column] else 0.0
                # What is sure is made no surer, so that the fault's return soon undoes it.
                log_odds = max(min(log_odds, ENDED_LOG_ODDS) + trust[column] * calm, 0.0)
                state[2, column] = state[2, column] + 1 if log_odds else 0
                mean += (value - mean) / rows
                if log_odds >= ENDED_LOG_ODDS and state[2, column] >= LEAST_CALM * rows:
                    mean, log_odds = healthy, 0.0
            averages[row, column] = state[0, column] = mean
            state[1, column] = log_odds
    return averages
