"""Compiling with numba, for the simulator and the methods alike."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba

_Function = TypeVar("_Function", bound=Callable[..., Any])


def cached_kernel(**options: Any) -> Callable[[_Function], _Function]:
    """``numba.njit``, kept on disk between runs. Where no folder is writable, each process compiles for itself."""

    def compiled(function: _Function) -> _Function:
        with suppress(RuntimeError):  # numba found no place for its cache
            return cast(_Function, numba.njit(cache=True, **options)(function))
        return cast(_Function, numba.njit(**options)(function))

    return compiled
