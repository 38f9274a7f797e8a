"""Saving a stage as its Params and, for one of our models, its data."""

import time
from collections.abc import Collection, Mapping
from typing import Any, TypeVar

from ...api.files.paths import resolve_path
from ...errors import IllegalArgumentException, PySparkTypeError
from ...version import SPARK_VERSION
from ..param.params import Params
from .folders import Path
from .metadata import class_name, named_class, read_metadata, write_metadata
from .protocol import MLReadable, MLReader, MLWritable, MLWriter
from .values import Encoder, decode

T = TypeVar("T")
_DATA = "modelData"
_ENCODED = ("paramMap", "defaultParamMap", _DATA)


class DefaultParamsWriter(MLWriter):
    """Saves an object's Params."""

    def __init__(self, instance: Params) -> None:
        super().__init__()
        self.instance = instance

    def saveImpl(self, path: str) -> None:
        """Write the metadata."""
        _save(self.instance, path, {}, None, self._data())

    def _data(self) -> Mapping[str, Any]:
        return {}

    @staticmethod
    def saveMetadata(
        instance: Params,
        path: Path,
        sc: object = None,
        extraMetadata: Mapping[str, Any] | None = None,
        paramMap: Mapping[str, Any] | None = None,
    ) -> None:
        """Write the class, the uid and the Params, or `paramMap` in place of those that are set."""
        _save(instance, path, extraMetadata or {}, paramMap, {})


def _save(
    instance: Params,
    path: Path,
    extra: Mapping[str, Any],
    values: Mapping[str, Any] | None,
    data: Mapping[str, Any],
) -> None:
    instance._check_params()
    folder = resolve_path(path)
    encoder = Encoder(folder)
    if values is None:
        values = {param.name: value for param, value in instance._paramMap.items()}
    defaults = {param.name: value for param, value in instance._defaultParamMap.items()}
    fields: dict[str, Any] = {
        "class": class_name(type(instance)),
        "timestamp": time.time_ns() // 10**6,
        "sparkVersion": SPARK_VERSION,
        "uid": instance.uid,
    }
    for key, named in zip(_ENCODED, (values, defaults, data), strict=True):
        fields[key] = {
            name: encoder.encode(value, f"{name} of {instance.uid}")
            for name, value in named.items()
        }
    write_metadata(folder, fields | dict(extra))


def _wrong_class(path: Path, wanted: str, found: str) -> IllegalArgumentException:
    return IllegalArgumentException(f"{path} holds a {found}, not a {wanted}.")


class DefaultParamsReader(MLReader[T]):
    """Loads what `DefaultParamsWriter` saved."""

    def __init__(self, cls: type[T]) -> None:
        self.cls = cls

    def load(self, path: Path) -> T:
        """The object, which must be of the reader's class."""
        name = read_metadata(path)["class"]
        kind: Any = self.cls if name == class_name(self.cls) else named_class(name)
        # A script that saved its own class as `__main__.X` may since have become a module.
        if not issubclass(kind, self.cls) and kind.__name__ != self.cls.__name__:
            raise _wrong_class(path, class_name(self.cls), name)
        metadata = self.loadMetadata(path)
        instance: T = kind(**metadata[_DATA])
        self.getAndSetParams(instance._resetUid(metadata["uid"]), metadata)  # type: ignore[attr-defined]
        return instance

    @staticmethod
    def loadMetadata(path: Path, sc: object = None, expectedClassName: str = "") -> dict[str, Any]:
        """What `saveMetadata` wrote."""
        fields, folder = read_metadata(path), resolve_path(path)
        if expectedClassName not in ("", fields["class"]):
            raise _wrong_class(path, expectedClassName, fields["class"])
        for key in _ENCODED:
            fields[key] = {
                name: decode(value, folder, DefaultParamsReader.loadParamsInstance)
                for name, value in fields.get(key, {}).items()
            }
        return fields

    @staticmethod
    def getAndSetParams(
        instance: Params, metadata: Mapping[str, Any], skipParams: Collection[str] | None = None
    ) -> None:
        """Give an object the values and defaults in `metadata`."""
        values = metadata["paramMap"]
        instance._set(**{name: values[name] for name in values if name not in (skipParams or ())})
        instance._setDefault(**metadata["defaultParamMap"])

    @staticmethod
    def loadParamsInstance(path: Path, sc: object = None) -> Any:
        """The object at a path, loaded by the class that saved it."""
        kind = named_class(read_metadata(path)["class"])
        if not issubclass(kind, MLReadable):
            raise PySparkTypeError(f"Cannot load {path}: {kind.__name__} is not MLReadable.")
        return kind.load(path)


class DefaultParamsWritable(MLWritable):
    """For a subclass of Params whose values are all that there is to save."""

    def write(self) -> MLWriter:
        """A writer of this object."""
        if not isinstance(self, Params):
            raise PySparkTypeError(f"{type(self).__name__} must derive from Params to be saved.")
        return DefaultParamsWriter(self)


class DefaultParamsReadable(MLReadable[T]):
    """For a subclass of Params whose constructor needs no arguments."""

    @classmethod
    def read(cls) -> MLReader[Any]:
        """A reader of this class."""
        return DefaultParamsReader(cls)
