"""What a plant is handed: its calibrated mill, and pages that stand alone."""
