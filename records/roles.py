"""What a campaign is for: to train a method, to set its limits, or to test it."""

from collections.abc import Sequence

ROLES = ("train", "limits", "test")
_TRAINING_SHARE, _LIMITS_SHARE = 0.3, 0.2


def roles_in_order(campaigns: Sequence[str]) -> dict[str, str]:
    """For a data set that gives no roles: the first campaigns train, the next set limits, and the later half test."""
    training, limits = (round(share * len(campaigns)) for share in (_TRAINING_SHARE, _LIMITS_SHARE))
    roles = ["train"] * training + ["limits"] * limits + ["test"] * (len(campaigns) - training - limits)
    return dict(zip(campaigns, roles, strict=True))
