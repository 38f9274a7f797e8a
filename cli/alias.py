"""Makes `import pyspark` give minispark, in one process. Nothing is installed under that name."""

import importlib
import importlib.machinery
import importlib.util
import sys
import types
from collections.abc import Sequence

from ..errors import SparkException
from ..version import SPARK_VERSION

SLOT_SETUP_CALL = "minispark.cli.alias:install"

# Any other `pyspark.x` is `minispark.x`.
_RENAMED = {
    "pyspark.core": "minispark",
    "pyspark.core.broadcast": "minispark.broadcast",
    "pyspark.core.context": "minispark.context",
    "pyspark.core.files": "minispark.files",
    "pyspark.core.rdd": "minispark.rdd",
    "pyspark.core.status": "minispark.status",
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
    return _RENAMED.get(name, "minispark" + name.removeprefix("pyspark"))


class _AliasImporter:
    """An alias is a module of its own that hands out the real module's objects."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: types.ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        if name not in _RENAMED and name.partition(".")[0] != "pyspark":
            return None
        if importlib.util.find_spec(_real_name(name)) is None:
            raise ModuleNotFoundError(f"minispark has no counterpart of {name}.", name=name)
        return importlib.machinery.ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]

    def create_module(self, spec: importlib.machinery.ModuleSpec) -> None:
        return None

    def exec_module(self, module: types.ModuleType) -> None:
        real = importlib.import_module(_real_name(module.__name__))
        vars(module).update(_OVERRIDES.get(module.__name__, {}), __file__=real.__file__)
        vars(module)["__getattr__"] = lambda name: getattr(real, name)
        vars(module)["__dir__"] = lambda: dir(real)


def install() -> None:
    """Put the alias ahead of any real PySpark."""
    if not any(isinstance(finder, _AliasImporter) for finder in sys.meta_path):
        sys.meta_path.insert(0, _AliasImporter())
