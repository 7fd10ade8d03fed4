"""The monitor of residuals on plain arrays, which needs no physics."""
