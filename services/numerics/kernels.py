"""Compiling hot loops with numba, once for each machine."""

import hashlib
import os
import re
import sys
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast, overload

import numba
from llvmlite.binding import get_host_cpu_name
from numba.core.caching import FunctionCache, InTreeCacheLocator
from numba.core.runtime import rtsys
from platformdirs import user_cache_path

Function = TypeVar("Function", bound=Callable[..., Any])

_ROOT = Path(__file__).parents[2]
_PROJECT_IMPORT = re.compile(r"^from (services[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


@overload
def kernel(function: Function, /) -> Function: ...
@overload
def kernel(**options: Any) -> Callable[[Function], Function]: ...
def kernel(function: Function | None = None, /, **options: Any) -> Any:
    """Compile a function on first use, free of the GIL and cached on disk."""
    if "fastmath" in options:
        # Optimised again within a caller, it may round differently. Left as a call, it would run
        # as whichever copy the process loaded first, and so differ where it was just compiled.
        options["forceinline"] = True

    def compile_lazily(function: Function) -> Function:
        compiled = numba.njit(nogil=True, error_model="numpy", **options)(function)
        compiled._cache = _Cache(function)
        return cast(Function, compiled)

    return compile_lazily(function) if function else compile_lazily


class _Cache(FunctionCache):  # type: ignore[misc]
    """Loads a kernel without first setting up the compiler, which takes a third of a second."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        return self._load_overload(signature, context)


class DigestLocator(InTreeCacheLocator):  # type: ignore[misc]
    """Files a kernel under a hash of its sources: numba would not notice a change to a callee."""

    def __init__(self, function: Callable[..., Any], file: str) -> None:
        super().__init__(function, file)
        self._folder = cache_folder() / source_digest(function.__module__)

    def get_cache_path(self) -> str:
        return str(self._folder)


numba.config.CACHE_LOCATOR_CLASSES = f"{__name__}.{DigestLocator.__name__}"


@cache
def cache_folder() -> Path:
    """Where compiled code is kept, apart from that of other compilers and processors."""
    build = [sys.implementation.cache_tag, f"numba{numba.__version__}", get_host_cpu_name()]
    folder = Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("termsift"))
    folder /= "-".join([*build, "checked"] if numba.config.BOUNDSCHECK else build)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        return Path(tempfile.mkdtemp(prefix="termsift-kernels-"))
    return folder


@cache
def source_digest(module: str) -> str:
    """A hash of a module's source and of every project module that it imports, however far."""
    sources: dict[str, str] = {}
    waiting = [module]
    while waiting:
        name = waiting.pop()
        if name not in sources:
            sources[name], imported = _read_module(name)
            waiting += imported
    return hashlib.sha256(repr(sorted(sources.items())).encode()).hexdigest()[:16]


@cache
def _read_module(name: str) -> tuple[str, list[str]]:
    """A module's source, and the names of what may be project modules among its imports."""
    stem = _ROOT.joinpath(*name.split("."))
    path = stem / "__init__.py" if stem.is_dir() else stem.with_suffix(".py")
    source = path.read_text(encoding="utf-8") if path.is_file() else ""
    imported = []
    for package, members in _PROJECT_IMPORT.findall(source):
        imported += [package, *(f"{package}.{member}" for member in re.findall(r"\w+", members))]
    return source, imported
