"""How the simulator is compiled: inlined helpers, cached entry kernels, and records with named fields."""

import hashlib
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast, get_type_hints

import numba
import numpy as np
from numpy.typing import NDArray

from millbench.records.kernels import cached_kernel

_Function = TypeVar("_Function", bound=Callable[..., Any])
_Fields = TypeVar("_Fields")

# Kernels allocate nothing, so reference counting (_nrt) would only cost time. NaN and infinity keep their meaning.
_OPTIONS = {"error_model": "numpy", "fastmath": {"arcp", "contract", "nsz"}, "_nrt": False}


@cache
def _source_hash() -> str:
    """A digest of every source file of the simulator."""
    digest = hashlib.sha256()
    for path in sorted(Path(__file__).parent.rglob("*.py")):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


def inlined(function: _Function) -> _Function:
    """Compile a helper into the kernels that call it. Never cached by itself."""
    return cast(_Function, numba.njit(forceinline=True, no_cfunc_wrapper=True, **_OPTIONS)(function))


def entry_kernel(function: _Function) -> _Function:
    """Compile a function that Python calls, and keep it on disk between runs.

    numba only watches the kernel's own file. It names the cache after the function, so a name that carries the hash
    of all sources makes an edit to any helper a cache miss.
    """
    function.__qualname__ += f"_{_source_hash()}"
    return cached_kernel(no_cfunc_wrapper=True, **_OPTIONS)(function)


@cache
def record_dtype(fields: type, real: type = np.float64) -> np.dtype[np.void]:
    """The record type with the float, int and bool attributes that a class annotates."""
    storage = {float: real, int: np.int64, bool: np.bool_}
    numeric = [(name, storage[hint]) for name, hint in get_type_hints(fields).items() if hint in storage]
    return np.dtype((np.record, np.dtype(numeric, align=True)))


def blank_rows(fields: type[_Fields], count: int) -> Sequence[_Fields]:
    """An array of zeroed records that read like instances of the class, in Python and in kernels."""
    return cast(Sequence[_Fields], np.zeros(count, record_dtype(cast(type, fields))))


def blank_record(fields: type[_Fields]) -> _Fields:
    return blank_rows(fields, 1)[0]


def packed_rows(instances: Sequence[_Fields]) -> Sequence[_Fields]:
    """The numeric attributes of ordinary objects, as records that kernels can take."""
    dtype = record_dtype(cast(type, type(instances[0])))
    rows = [tuple(getattr(instance, name) for name in dtype.names or ()) for instance in instances]
    return cast(Sequence[_Fields], np.array(rows, dtype))


def packed(instance: _Fields) -> _Fields:
    return packed_rows([instance])[0]


def copied(rows: Sequence[_Fields]) -> Sequence[_Fields]:
    return cast(Sequence[_Fields], columns(rows).copy())


def columns(rows: Sequence[Any]) -> NDArray[Any]:
    """The same records, typed so that ``columns(rows)["force_kn"]`` reads or writes a field of all."""
    return cast("NDArray[Any]", rows)  # in quotes, as building the type takes longer than most uses


def plain(helper: _Function) -> _Function:
    """A helper as ordinary Python, for a call or two outside a kernel that is not worth compiling."""
    return cast(_Function, cast(Any, helper).py_func)
