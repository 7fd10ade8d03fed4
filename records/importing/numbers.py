"""Numbers as people write them: either decimal mark, groups of thousands, a unit beside them."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from millbench.records.arrays import Flags, Floats
from millbench.records.importing.names import tidy

EITHER_WAY = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")  # 1.234 is just over one, or over a thousand
_PLAIN = {mark: rf"^[-+]?(\d+\{mark}?\d*|\{mark}\d+)([eE][-+]?\d+)?$" for mark in ".,"}
_WRITTEN = {
    mark: re.compile(rf"[-+]?(([1-9]\d{{0,2}}([{other}' ]\d{{3}})+|\d+)(\{mark}\d*)?|\{mark}\d+)(e[-+]?\d+)?", re.I)
    for mark, other in (".,", ",.")
}
_SURE = {
    mark: re.compile(
        rf"^ *(?![-+]?[1-9]\d{{0,2}}\{mark}\d{{3}} *$)[-+]?[\d{other}]*\{mark}\d+(e[-+]?\d+)? *$", re.I | re.M
    )
    for mark, other in (".,", ",.")
}
_NO_VALUE = r"^\s*(\*+|#.*|n/?a|nan|null|none|-+|\?)?\s*$"
_TRUTHS = {"true": 1.0, "false": 0.0}


class AmbiguousCellError(ValueError):
    """The message says why, and what to set. Whoever catches it knows the file, and adds the place."""

    def __init__(self, index: int, message: str) -> None:
        super().__init__(message)
        self.index = index


def decimal_mark(cells: str) -> str | None:
    """The mark that these numbers, one to a line, can only be read with. None if they show neither, or both."""
    shown = [mark for mark, sure in _SURE.items() if mark in cells and sure.search(cells)]
    return shown[0] if len(shown) == 1 else None


def parse_numbers(cells: pa.Array, mark: str | None, unit: str = "") -> Floats:
    """NaN where a cell is empty or is no number."""
    if not pa.types.is_string(cells.type):
        return _floats(cells)
    plain = pc.match_substring_regex(cells, _PLAIN[mark] if mark else r"^[-+]?\d+$")
    sure = pc.if_else(plain, cells, None)
    values = _floats(pc.replace_substring(sure, ",", ".") if mark == "," else sure).copy()
    odd = np.flatnonzero(pc.invert(plain).fill_null(False).to_numpy(zero_copy_only=False))
    distinct = cells.take(odd).dictionary_encode()
    codes, read = distinct.indices.to_numpy(), []
    for code, cell in enumerate(distinct.dictionary.to_pylist()):
        text = tidy(cell).replace("\u2212", "-").replace("\u2019", "'").removesuffix(unit).strip()
        if mark is None and EITHER_WAY.fullmatch(text):
            raise AmbiguousCellError(
                int(odd[np.argmax(codes == code)]),
                f"{cell!r} may have decimals or thousands, and the first rows do not show which. "
                'Set decimal = "." or decimal = "," for this source in the mapping.',
            )
        read.append(_number(text, mark or "."))
    values[odd] = np.array(read)[codes]
    return values


def is_empty(cells: pa.Array) -> Flags:
    if pa.types.is_string(cells.type):
        return np.asarray(pc.equal(pc.utf8_trim_whitespace(cells), "").fill_null(True))
    return np.asarray(cells.is_null(nan_is_null=True))


def blanked(cells: pa.Array) -> pa.Array:
    """With nulls for what is written in place of a value, such as a database's NULL."""
    if not pa.types.is_string(cells.type):
        return cells
    return pc.if_else(pc.match_substring_regex(cells, _NO_VALUE, ignore_case=True), None, cells)


def _number(text: str, mark: str) -> float:
    if text.endswith("-") or (text.startswith("(") and text.endswith(")")):
        text = "-" + text.strip("()").removesuffix("-")
    for each in sorted(_WRITTEN, key=lambda each: each != mark):
        if _WRITTEN[each].fullmatch(text):
            return float(re.sub(rf"[^\d\{each}eE+-]", "", text).replace(",", "."))
    return _TRUTHS.get(text.lower(), np.nan)


def _floats(cells: pa.Array) -> Floats:
    doubles = cells if pa.types.is_float64(cells.type) else cells.cast(pa.float64(), safe=False)
    values: Floats = doubles.to_numpy(zero_copy_only=False)
    return values
