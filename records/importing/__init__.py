"""Importing outside data into data set folders."""
