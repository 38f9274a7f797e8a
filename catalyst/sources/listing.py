"""The files of a table."""

import fnmatch
import os
from collections.abc import Sequence

from ...api.files.listing import Listing, list_paths
from ...api.files.paths import InputFile, expand_braces, path_text
from ...errors import PathNotFoundError
from ..errors import UnreadableInputError, analysis_error

__all__ = ["Listing", "is_hidden", "list_table", "named_like"]


def list_table(paths: Sequence[str], name_pattern: str | None) -> Listing:
    """All the visible files at or below some paths or patterns, in the order of their names."""
    try:
        files, roots, skipped = list_paths(
            [path_text(path) for path in paths], os.getcwd(), is_hidden
        )
    except PathNotFoundError as error:
        raise analysis_error("PATH_NOT_FOUND", f"Path does not exist. {error}") from None
    except OSError as error:
        message = f"Cannot read {error.filename}: {error.strerror}."
        raise UnreadableInputError("FAILED_READ_FILE.NO_HINT", message) from None
    return Listing(named_like(files, name_pattern), roots, skipped)


def named_like(files: list[InputFile], name_pattern: str | None) -> list[InputFile]:
    """The files whose own names match a pattern, if there is one."""
    if name_pattern is None:
        return files
    patterns = expand_braces(name_pattern.replace("[^", "[!"))
    return [
        file
        for file in files
        if any(fnmatch.fnmatchcase(os.path.basename(file.path), each) for each in patterns)
    ]


def is_hidden(name: str) -> bool:
    """Markers, checksums and unfinished files. `_x=1` is a partition."""
    return name[0] == "." or (name[0] == "_" and "=" not in name) or name.endswith("._COPYING_")
