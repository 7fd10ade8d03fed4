"""What a plant records: channels, coils and line order; reading, writing and aligning by strip position."""
