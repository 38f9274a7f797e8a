"""The files of a saved stage, on a disk or a store."""

import contextlib
import os
from collections.abc import Iterator
from typing import BinaryIO

from ...api.files.paths import resolve_path
from ...errors import PathExistsError, PathNotFoundError
from ...storage.commit import StagedOutput, output_exists
from ...storage.filesystems import filesystem

Path = str | os.PathLike[str]
_DRAFT = "stage"


@contextlib.contextmanager
def drafted(path: Path, overwrite: bool) -> Iterator[str]:
    """A hidden folder to fill. It takes the path if all goes well, and is removed otherwise."""
    target = resolve_path(path)
    if not overwrite and output_exists(target):
        raise PathExistsError(
            f"{target} already exists. write().overwrite().save(path) replaces it."
        )
    with StagedOutput(target, "overwrite" if overwrite else "error") as output:
        draft = os.path.join(output.staging, "_" + _DRAFT)
        yield draft
        files = filesystem(draft)
        files.make_folders(draft)
        found = files.walk(draft, lambda _: False)
        names = [each.path[len(draft) + 1 :] for each in found if not each.is_folder]
        output.commit({name: f"{_DRAFT}/{name}" for name in names if name != "_SUCCESS"})


def create(path: str) -> BinaryIO:
    """A new file at a resolved path."""
    files = filesystem(path)
    files.make_folders(os.path.dirname(path))
    return files.create(path)


def opened(path: str) -> BinaryIO:
    """The file at a resolved path."""
    files = filesystem(path)
    if not (found := files.file(path)):
        raise PathNotFoundError(f"{path} does not exist, so the saved model is not whole.")
    return files.open(found)
