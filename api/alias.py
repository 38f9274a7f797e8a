"""Makes `import pyspark` and `import graphframes` give minispark. Neither name is installed."""

import functools
import importlib
import importlib.machinery
import importlib.util
import sys
import types
from collections.abc import Sequence

from ..errors import NoCounterpartError, SparkException
from ..version import SPARK_VERSION

_SLOT_SETUP_CALL = f"{__name__}:install"

_PACKAGES = {"pyspark": "minispark", "graphframes": "minispark.graph"}
# Any other module has the same name in its package's counterpart.
_RENAMED = {
    "pyspark.cloudpickle": "cloudpickle",
    "pyspark.core": "minispark",
    "pyspark.core.broadcast": "minispark.broadcast",
    "pyspark.core.context": "minispark.context",
    "pyspark.core.files": "minispark.files",
    "pyspark.core.rdd": "minispark.rdd",
    "pyspark.core.status": "minispark.status",
    "pyspark.errors.exceptions": "minispark.errors",
    "pyspark.errors.exceptions.base": "minispark.errors",
    "pyspark.errors.exceptions.captured": "minispark.errors",
    # A top-level `resource.py` would hide the standard library's module inside a checkout.
    "pyspark.resource": "minispark.api.resources",
    # Scripts catch a failed job as py4j's Py4JJavaError.
    "py4j": "minispark.errors",
    "py4j.protocol": "minispark.errors",
}
_OVERRIDES: dict[str, dict[str, object]] = {
    "pyspark": {"__version__": SPARK_VERSION},
    "pyspark.version": {"__version__": SPARK_VERSION},
    "py4j.protocol": {"Py4JJavaError": SparkException, "Py4JError": SparkException},
}


def _real_name(name: str) -> str:
    package, dot, rest = name.partition(".")
    return _RENAMED.get(name) or _PACKAGES[package] + dot + rest


def _exists(module: str) -> bool:
    try:
        return importlib.util.find_spec(module) is not None
    except ModuleNotFoundError:  # Its parent is not a package.
        return False


def _attribute(alias: str, real: types.ModuleType, name: str) -> object:
    """A submodule is handed out as its alias, so that `pyspark.version` has the overrides."""
    if (inner := f"{alias}.{name}") in _RENAMED or inner in _OVERRIDES:
        return importlib.import_module(inner)
    if name == "__all__" and not hasattr(real, name):  # `import *` would find nothing.
        return [each for each in dir(real) if not each.startswith("_")]
    return getattr(real, name)


class _AliasImporter:
    """An alias is a module of its own that hands out the real module's objects."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: types.ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        if name not in _RENAMED and name.partition(".")[0] not in _PACKAGES:
            return None
        if name == "pyspark.streaming":  # Our package of that name is something else.
            message = f"minispark has no DStreams ({name}). Use spark.readStream."
            raise NoCounterpartError(message, name=name)
        if not _exists(_real_name(name)):
            raise NoCounterpartError(f"minispark has no counterpart of {name}.", name=name)
        return importlib.machinery.ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]

    def create_module(self, spec: importlib.machinery.ModuleSpec) -> None:
        return None

    def exec_module(self, module: types.ModuleType) -> None:
        real = importlib.import_module(_real_name(module.__name__))
        vars(module).update(_OVERRIDES.get(module.__name__, {}), __file__=real.__file__)
        vars(module)["__getattr__"] = functools.partial(_attribute, module.__name__, real)
        vars(module)["__dir__"] = lambda: dir(real)


def install() -> None:
    """Put the alias ahead of any real PySpark."""
    if not any(isinstance(finder, _AliasImporter) for finder in sys.meta_path):
        sys.meta_path.insert(0, _AliasImporter())


def install_everywhere() -> None:
    """Install the alias here, and in the tasks of every later SparkContext."""
    from .engine.session import SLOT_SETUP  # Tasks load this module, and have no use for that one.

    # A plugin of pytest may have imported the real one already.
    for name in [name for name in sys.modules if name.partition(".")[0] in (*_PACKAGES, "py4j")]:
        del sys.modules[name]
    install()
    if _SLOT_SETUP_CALL not in SLOT_SETUP:
        SLOT_SETUP.append(_SLOT_SETUP_CALL)
