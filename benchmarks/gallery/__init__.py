"""The fault gallery: every fault beside its twin, and what it was measured to do."""
