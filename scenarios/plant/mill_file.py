"""A mill as the text of a mill file."""

from typing import Any

import tomli_w

from millbench.simulator.spec import MillSpec

_DIGITS = 6


def mill_file_text(mill: MillSpec) -> str:
    """Keys at their default are left out."""
    verdict = {"calibration": mill.calibration.model_dump()} if mill.calibration else {}
    return tomli_w.dumps(verdict | _rounded(mill.model_dump(exclude_defaults=True)))


def _rounded(content: Any) -> Any:
    if isinstance(content, dict):
        return {key: _rounded(value) for key, value in content.items()}
    if isinstance(content, tuple):
        return list(map(_rounded, content))
    return float(f"{content:.{_DIGITS}g}") if isinstance(content, float) else content
