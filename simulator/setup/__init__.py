"""What the plant's computer works out before and after each coil."""
