"""Diagnosing one coil against reference coils: thickness, finishing temperature and shape on one page."""
