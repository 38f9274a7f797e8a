"""A job as one tar file for cluster mode: its script, modules, files, arguments and settings."""

import io
import json
import os
import shutil
import tarfile
from collections.abc import Sequence
from typing import NamedTuple

from ..actors.bundles import MAX_BUNDLE_BYTES
from ..actors.driver_files import SHIPPED_AT
from ..api.files.paths import is_remote, resolve_path
from ..api.files.shipping import script_modules, unpack
from ..configs import table
from ..configs.units import comma_list, format_size
from ..errors import PathNotFoundError, PySparkValueError

_JOB = ".minispark-job"
_ARCHIVES = ".minispark-archives"


class Job(NamedTuple):
    """Its local paths are relative to the driver's working folder."""

    script: str
    arguments: list[str]
    settings: dict[str, str]


class _Contents:
    """Local files, by their names in the bundle."""

    def __init__(self) -> None:
        self.files: dict[str, str] = {}
        self._folders: set[str] = set()

    def add(self, name: str, path: str) -> str:
        if not os.path.exists(path):
            raise PathNotFoundError(f"{path} does not exist.")
        if not os.path.isfile(path):
            raise PySparkValueError(f"{path} is not a file. Pack a folder, and use --archives.")
        if name in self._folders or not os.path.samefile(self.files.setdefault(name, path), path):
            raise PySparkValueError(f"{path} cannot be sent: the job has another {name} already.")
        self._folders.add(name.rpartition("/")[0].partition("/")[0])
        return name

    def add_archive(self, given: str) -> str:
        text, _, alias = given.partition("#")
        if is_remote(path := resolve_path(text)):
            return given
        name = alias or os.path.basename(path)
        if os.sep in name or name in (".", ".."):
            raise PySparkValueError(f"{name!r} must be the plain name of a file or folder.")
        return f"{self.add(f'{_ARCHIVES}/{name}', path)}#{name}"

    def add_file(self, given: str) -> str:
        if is_remote(path := resolve_path(given)):
            return given
        return self.add(os.path.basename(path), path)


def pack(bundle: str, script: str, arguments: Sequence[str], settings: dict[str, str]) -> None:
    """Write a bundle. Files on an object store stay there, and the driver fetches them."""
    contents = _Contents()
    name = contents.add(os.path.basename(script), script)
    folder = os.path.dirname(os.path.realpath(script))
    for path in script_modules(folder):
        if os.access(path, os.R_OK) and os.path.relpath(path, folder) != name:
            contents.add(os.path.relpath(path, folder), path)
    settings = dict(settings)
    for setting, add in (
        (table.PY_FILES, contents.add_file),
        (table.FILES, contents.add_file),
        (table.ARCHIVES, contents.add_archive),
    ):
        if setting.name in settings:
            settings[setting.name] = ",".join(map(add, comma_list(settings[setting.name])))
    if (size := sum(map(os.path.getsize, contents.files.values()))) > MAX_BUNDLE_BYTES:
        raise PySparkValueError(
            f"The job's files take {format_size(size)}, and cluster mode sends at most "
            f"{format_size(MAX_BUNDLE_BYTES)}. Put large ones where every machine can read them."
        )
    job = json.dumps(Job(name, list(arguments), settings)).encode()
    with tarfile.open(bundle, "w", dereference=True) as archive:
        member = tarfile.TarInfo(_JOB)
        member.size = len(job)
        archive.addfile(member, io.BytesIO(job))
        for inside, path in contents.files.items():
            archive.add(path, inside, recursive=False)


def open_here(bundle: str) -> Job:
    """Put a bundle's files in the working folder, with its archives unpacked beside them."""
    draft = f"{bundle}-open"
    shutil.rmtree(draft, ignore_errors=True)
    unpack(bundle, draft, "The job")
    with open(os.path.join(draft, _JOB), encoding="utf-8") as file:
        job = Job(*json.load(file))
    os.unlink(file.name)
    archives = os.path.join(draft, _ARCHIVES)
    for name in os.listdir(archives) if os.path.isdir(archives) else ():
        if not os.path.lexists(target := os.path.join(draft, name)):
            unpack(os.path.join(archives, name), target, name)
    # Each file is marked before it leaves the scratch folder, so a kill leaves none behind.
    for parent, folders, files in os.walk(draft):
        place = os.path.relpath(parent, draft)
        os.makedirs(place, exist_ok=True)
        for name in (*files, *folders):
            path, target = os.path.join(parent, name), os.path.join(place, name)
            if (os.path.islink(path) or os.path.isfile(path)) and not os.path.lexists(target):
                os.utime(path, (SHIPPED_AT, SHIPPED_AT), follow_symlinks=False)
                os.rename(path, target)
    return job
