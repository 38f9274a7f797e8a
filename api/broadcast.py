"""Read-only values that travel once to each worker, however many tasks use them."""

import os
import pickle
from typing import IO, TYPE_CHECKING, Any, Generic, TypeVar

from ..errors import PySparkRuntimeError
from ..rpc.places import Parcel
from ..storage.batches import load_value_from
from .engine.closures import note_reference
from .task_context import current_env

if TYPE_CHECKING:
    from .engine.driver_files import DriverFile

T = TypeVar("T")

_UNREAD: Any = object()


class Broadcast(Generic[T]):
    """Made by `SparkContext.broadcast`. Its copies go when nothing refers to it any more."""

    _driver_only = True

    def __init__(self, parcel: Parcel, file: "DriverFile | None" = None) -> None:
        self._parcel = parcel
        self._file = file
        self._destroyed = False
        self._value: T = _UNREAD

    @property
    def value(self) -> T:
        """The value as it was when it was broadcast. Each process unpickles it once."""
        if self._value is _UNREAD:
            self._check_alive()
            env = current_env()
            if env is None:
                self._value = load_value_from(self._own_file().path, self._parcel.length)
            else:
                name = self._parcel.name
                if name not in env.broadcasts:
                    env.broadcasts[name] = env.load(self._parcel)
                self._value = env.broadcasts[name]
        return self._value

    def unpersist(self, blocking: bool = False) -> None:
        """Remove the copies on workers. They are fetched again if a task needs them."""
        self._own_file().drop_copies()

    def destroy(self, blocking: bool = False) -> None:
        """Remove the value everywhere. No task can use it afterwards."""
        self._own_file().remove()
        self._destroyed = True

    def dump(self, value: T, f: IO[bytes]) -> None:
        """Pickle a value into a file, and close the file."""
        with f:
            pickle.dump(value, f)

    def load(self, file: IO[bytes]) -> T:
        """Unpickle a value from a file."""
        return pickle.load(file)  # type: ignore[no-any-return]

    def load_from_path(self, path: str) -> T:
        """Unpickle a value from the file at a path."""
        with open(path, "rb") as file:
            return self.load(file)

    def __reduce__(self) -> tuple[Any, ...]:
        self._check_alive()
        if self._file and not os.path.exists(self._file.path):
            raise PySparkRuntimeError(
                "This broadcast variable is gone: its SparkContext has been stopped."
            )
        note_reference(self)
        return Broadcast, (self._parcel,)

    def _check_alive(self) -> None:
        if self._destroyed:
            raise PySparkRuntimeError("This broadcast variable has been destroyed.")

    def _own_file(self) -> "DriverFile":
        self._check_alive()
        if self._file is None:
            raise PySparkRuntimeError("Only the driver's own broadcast variable can do this.")
        return self._file
