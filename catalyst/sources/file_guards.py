"""What a read does about a file that is damaged, or that has gone since it was listed."""

import contextlib
from collections.abc import Iterator
from typing import NamedTuple

from ...actors.logs import job_log
from ...api.files.paths import InputFile, is_remote
from ...errors import BadInputError
from ..errors import ConditionError, UnreadableInputError
from .file_checks import check_unchanged


class DamagedFileError(Exception):
    """Raised by a format inside `FileGuard.reading`, which names the file."""

    def __init__(self, reason: object, condition: str = "FAILED_READ_FILE.NO_HINT") -> None:
        super().__init__(reason)
        self.condition = condition


class FileGuard(NamedTuple):
    """The options ignoreCorruptFiles and ignoreMissingFiles."""

    skips_damaged: bool = False
    skips_missing: bool = False

    @contextlib.contextmanager
    def reading(self, file: InputFile) -> Iterator[None]:
        """Surrounds a read.

        It ends early, with no error, if the rest of the file is to be skipped.
        """
        try:
            yield
        except Exception as error:
            # A file that is replaced under a reader looks damaged.
            if not self._is_there(file):
                return
            if not isinstance(error, DamagedFileError | BadInputError):
                raise
            if not self.skips_damaged:
                raise UnreadableInputError(
                    getattr(error, "condition", "FAILED_READ_FILE.NO_HINT"),
                    f"Cannot read {file.path}: {error}",
                ) from None
            job_log.warning("Skipped the rest of the damaged file %s: %s", file.path, error)
        else:
            if not is_remote(file.path):  # A store checks each read itself.
                self._is_there(file)

    def _is_there(self, file: InputFile) -> bool:
        try:
            check_unchanged([file])
        except ConditionError as error:
            if not (self.skips_missing and error.condition == "FAILED_READ_FILE.FILE_NOT_EXIST"):
                raise error from None
            job_log.warning("Skipped the missing file %s", file.path)
            return False
        return True
