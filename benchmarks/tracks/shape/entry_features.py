"""The features of the segment table through which each fault enters."""

from collections.abc import Collection, Iterable

# Nothing in the table measures a roll's contour or the profile gauge. Bending and shift only answer to these faults.
_WITHOUT_FEATURES = ("weak_roll_cooling", "fast_roll_wear", "wrong_roll_crown", "profile_gauge_bias")
_FEATURE_OF_CHANNEL = {"f1_entry_thickness_mm": "bar_thickness_mm", "fet_c": "f1_temperature_c"}


def entry_features(fault: str, channels: Iterable[str], features: Collection[str]) -> tuple[str, ...]:
    """``channels`` are those that the truth lists for the fault, so a fault from a plug-in needs no entry here."""
    named = (_FEATURE_OF_CHANNEL.get(channel, channel) for channel in channels)
    return () if fault in _WITHOUT_FEATURES else tuple(name for name in named if name in features)
