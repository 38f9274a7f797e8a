"""Writers and readers, for stages that save themselves in a way of their own."""

from typing import Any, Generic, Self, TypeVar

from ...context import SparkContext
from ...errors import PySparkNotImplementedError
from ...sql import SparkSession
from .folders import Path, drafted

T = TypeVar("T")


class BaseReadWrite:
    """Knows the session to work with."""

    _sparkSession: SparkSession | None = None

    def session(self, sparkSession: SparkSession) -> Self:
        """Use this session."""
        self._sparkSession = sparkSession
        return self

    @property
    def sparkSession(self) -> SparkSession:
        """The session that was given, or else the active one."""
        return self._sparkSession or SparkSession.builder.getOrCreate()

    @property
    def sc(self) -> SparkContext:
        """The session's context."""
        return self.sparkSession.sparkContext


class MLWriter(BaseReadWrite):
    """Saves a stage. A subclass writes `saveImpl`."""

    def __init__(self) -> None:
        self.shouldOverwrite = False
        self.optionMap: dict[str, Any] = {}

    def overwrite(self) -> Self:
        """Replace what is at the path, once the new folder is complete."""
        self.shouldOverwrite = True
        return self

    def option(self, key: str, value: Any) -> Self:
        """Set an option. The key's case does not matter."""
        self.optionMap[key.lower()] = str(value)
        return self

    def save(self, path: Path) -> None:
        """Write a folder, which appears whole or not at all."""
        with drafted(path, self.shouldOverwrite) as draft:
            self.saveImpl(draft)

    def saveImpl(self, path: str) -> None:
        """Write the files. `path` is a hidden folder that is published afterwards."""
        raise PySparkNotImplementedError(f"{type(self).__name__} does not define saveImpl.")


class MLReader(BaseReadWrite, Generic[T]):
    """Loads a stage. A subclass writes `load`."""

    def load(self, path: Path) -> T:
        """The stage that is saved in a folder."""
        raise PySparkNotImplementedError(f"{type(self).__name__} does not define load.")


class MLWritable:
    """Can be saved. A subclass writes `write`."""

    def write(self) -> MLWriter:
        """A writer of this object."""
        raise PySparkNotImplementedError(f"{type(self).__name__} does not define write.")

    def save(self, path: Path) -> None:
        """Save to a path that does not exist yet."""
        self.write().save(path)


class MLReadable(Generic[T]):
    """Can be loaded. A subclass writes `read`."""

    @classmethod
    def read(cls) -> MLReader[Any]:
        """A reader of this class."""
        raise PySparkNotImplementedError(f"{cls.__name__} does not define read.")

    @classmethod
    def load(cls, path: Path) -> Self:
        """The object that is saved at a path."""
        loaded: Self = cls.read().load(path)
        return loaded
