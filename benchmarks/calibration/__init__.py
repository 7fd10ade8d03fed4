"""What ``calibrate`` hands a plant: its mill file, and a report on the fit that ``scenarios.plant`` made."""
