"""Finding a user's method: in a file, in a module, behind an entry point, or as an object of the caller's."""

import inspect
import os
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from importlib import import_module, util
from pathlib import Path, PurePath
from types import ModuleType

import cloudpickle

from millbench.methods.catalogue import METHODS, plugged_in
from millbench.records.errors import InputError, did_you_mean


@dataclass(frozen=True)
class UserCode:
    """Its ``repr`` is part of a result's key."""

    module: Path | str | bytes  # a file, a name to import, or the pickled class or object
    folder: Path  # the current one
    source: str | None = None  # a digest of the module's file, once it has been loaded
    inputs: str | None = None  # and of all else that it depends on, if it declares that
    libraries: str | None = None  # and of the versions of all that is installed here
    files: tuple[Path, ...] = field(default=(), repr=False)  # what a cluster's workers are sent

    @property
    def home(self) -> Path:
        """Where its imports look first."""
        return self.module.parent if isinstance(self.module, Path) else self.folder

    def with_paths(self, moved: Callable[[Path], Path]) -> "UserCode":
        module = moved(self.module) if isinstance(self.module, PurePath) else self.module
        return replace(self, module=module, folder=moved(self.folder), files=tuple(map(moved, self.files)))


def locate(method: object, send: Sequence[str | Path] = ()) -> tuple[str, UserCode]:
    """The name of the class, and where it is."""
    sent = tuple(file for given in send for file in files_in(Path(given)))
    if not isinstance(method, str):
        try:
            return "", UserCode(cloudpickle.dumps(method), Path.cwd(), files=(*_python_files(Path.cwd()), *sent))
        except Exception as error:
            remedy = "Give its class, and let the constructor open what it needs."
            raise InputError(
                f"{class_name(method)}: cannot be sent to a process of its own: {error}. {remedy}"
            ) from None
    source, _, name = plugged_in().get(method, method).rpartition(":")
    if not source or not name.isidentifier():
        known = [*METHODS, *plugged_in()]
        remedy = f"Add its class: {method}:MyDetector." if method.endswith(".py") else did_you_mean(method, known)
        raise InputError(f"{method}: is not a built-in method, module:Class or file.py:Class. {remedy}")
    if not source.endswith(".py"):
        top = Path.cwd() / source.partition(".")[0]
        beside = _python_files(Path.cwd()) if top.is_dir() or top.with_suffix(".py").is_file() else []
        return name, UserCode(source, Path.cwd(), files=(*top.rglob("*.py"), *beside, *sent))
    path = Path(source).expanduser()
    if not path.is_file():
        raise InputError(f"{source}: there is no such file. Give its path from the current folder.")
    return name, UserCode(path.resolve(), Path.cwd(), files=(*_python_files(path.resolve().parent), *sent))


def class_name(method: object) -> str:
    return (method if isinstance(method, type) else type(method)).__name__


def load_user_code(code: UserCode, name: str) -> object:
    """The class of this name, or what was pickled."""
    sys.path.insert(0, str(code.home))
    sys.dont_write_bytecode = True  # it is matched to its source by the second, which would miss a quick edit
    if isinstance(code.module, bytes):
        return cloudpickle.loads(code.module)
    if isinstance(code.module, str):
        return class_in(import_module(code.module), name)
    spec = util.spec_from_file_location("millbench_user_method", code.module)
    assert spec is not None and spec.loader is not None
    module = sys.modules[spec.name] = util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return class_in(module, name)


def class_in(module: ModuleType, name: str) -> type:
    if isinstance(found := getattr(module, name, None), type):
        return found
    classes = [key for key, value in vars(module).items() if isinstance(value, type)]
    raise ImportError(f"it has no class {name!r}. {did_you_mean(name, classes) if classes else ''}")


def declared_inputs(method_class: type) -> list[Path] | None:
    """The class's own ``cache_inputs``. Those of a base class do not count, as a subclass may read more."""
    if (declared := vars(method_class).get("cache_inputs")) is None:
        return None
    folder = Path(inspect.getfile(method_class)).parent
    return [folder / path for path in ([declared] if isinstance(declared, str | Path) else declared)]


def _python_files(folder: Path) -> list[Path]:
    packages = (path.parent for path in folder.glob("*/__init__.py"))
    return [*folder.glob("*.py"), *(path for package in packages for path in package.rglob("*.py"))]


def files_in(given: Path) -> list[Path]:
    if not given.exists():
        raise InputError(f"--send {given}: there is no such file or folder. Give its path from the current folder.")
    path = Path(os.path.normpath(given.absolute()))  # a link keeps its name, which is what the method opens
    return [path, *path.rglob("*")]
