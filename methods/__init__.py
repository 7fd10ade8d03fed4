"""Diagnosis methods and baselines. They see records only, never the simulator."""
