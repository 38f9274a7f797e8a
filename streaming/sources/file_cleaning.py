"""The option cleanSource: what becomes of files once their rows are committed."""

import fnmatch
import os
from collections.abc import Sequence
from typing import NamedTuple

from ...actors.logs import job_log
from ...api.files.paths import expand_braces, is_within, resolve_path, split_root
from ...catalyst.catalog.folders import move_files
from ...catalyst.sources.file_table import before_pattern
from ...catalyst.sources.options import Options, bad_option, choice
from ...errors import SparkException
from ...storage.filesystems import InputFile, filesystem


class Cleaner(NamedTuple):
    """Deletes files, or moves them below an `archive` folder, under their whole paths."""

    archive: str | None

    def clean(self, files: Sequence[InputFile]) -> None:
        """Only what was read goes: a file that has changed since then stays."""
        if files:
            filesystem(files[0].path).each(self._clean, files)

    def _clean(self, file: InputFile) -> None:
        files = filesystem(file.path)
        try:
            now = files.file(file.path)
            if not now or now[1:3] != file[1:3]:
                return
            if self.archive is None:
                files.delete(file.path)
            else:
                move_files([(file.path, os.path.join(self.archive, *split_root(file.path)[1]))])
        except (OSError, SparkException) as error:  # The file is in the log, so it does no harm.
            job_log.warning("cleanSource could not remove %s: %s", file.path, error)


def cleaner_of(path: str, options: Options) -> Cleaner | None:
    """What the options of a stream of the files at a resolved path ask for."""
    mode = choice(options, "cleanSource", ("off", "archive", "delete"), "off")
    if mode != "archive":
        return Cleaner(None) if mode == "delete" else None
    given = options.get("sourcearchivedir", "")
    if not given:
        raise bad_option("sourceArchiveDir", given, "a folder, since cleanSource is archive")
    archive, (root, names) = resolve_path(given), split_root(path)
    if split_root(archive)[0] != root:
        raise bad_option("sourceArchiveDir", given, f"on the same file system as {path}")
    if is_within(archive, before_pattern(path)) and _may_match(names, split_root(archive)[1]):
        raise bad_option("sourceArchiveDir", given, f"outside {path}, or its files would be read")
    return Cleaner(archive)


def _may_match(pattern: Sequence[str], names: Sequence[str]) -> bool:
    return all(
        any(fnmatch.fnmatchcase(name, each) for each in expand_braces(wanted))
        for wanted, name in zip(pattern, names, strict=False)
    )
