"""The scorecard, and the files and tables that show it."""
