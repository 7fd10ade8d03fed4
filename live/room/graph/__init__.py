"""The screen of the knowledge graph."""
