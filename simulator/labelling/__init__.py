"""What a fault really did, found by rolling the coil without it: when it acted, and the quality that it cost."""
