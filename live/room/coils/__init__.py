"""The screens of all coils, and of one coil."""
