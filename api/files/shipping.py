"""Files, archives and modules that the driver sends to its tasks."""

import contextlib
import enum
import importlib
import os
import shutil
import sys
import threading
from collections.abc import Iterator
from typing import NamedTuple

from ...actors.logs import job_log
from ...actors.task_env import TaskEnv
from ...errors import BadInputError, PathNotFoundError, PySparkRuntimeError, PySparkValueError
from ...storage import store_settings
from ...storage.file_client import exclusively
from ...storage.filesystems import filesystem
from ...storage.scratch import new_file
from ..task_context import current_env
from .opening import open_file
from .paths import InputFile, is_remote, resolve_path

PACKAGE_EXTENSIONS = (".zip", ".egg", ".jar")
MAX_SCRIPT_FOLDER_BYTES = 64 << 20
_SCRIPT_MODULES = ".script-modules"

_driver_root: str | None = None
_installed: "Shipment | None" = None


class Kind(enum.Enum):
    FILE = enum.auto()
    MODULE = enum.auto()
    FOLDER = enum.auto()
    ARCHIVE = enum.auto()


class Item(NamedTuple):
    # The file in the driver's folder, and the name under which tasks find it.
    stored: str
    name: str
    kind: Kind


class Shipment(NamedTuple):
    items: tuple[Item, ...]
    # The driver's import path, less the interpreter's own. It applies on the driver's machine.
    python_path: tuple[str, ...]
    stores: store_settings.StoreSettings | None


class SparkFiles:
    """Finds what `SparkContext.addFile` and `addArchive` have added."""

    @classmethod
    def get(cls, filename: str) -> str:
        """The absolute path of an added file, on the driver or in a task."""
        return os.path.abspath(os.path.join(cls.getRootDirectory(), filename))

    @classmethod
    def getRootDirectory(cls) -> str:
        """The folder that holds the added files."""
        if env := current_env():
            return env.spec.files_folder
        if _driver_root is None:
            raise PySparkRuntimeError("SparkFiles needs a running SparkContext.")
        return _driver_root


class Shipper:
    """The driver's side. A file is copied when it is added; later changes are not sent."""

    def __init__(self, folder: str) -> None:
        global _driver_root
        self._folder = folder
        self._root = _driver_root = new_file(os.path.join(folder, "files"), "").rstrip(os.sep)
        self._lock = threading.Lock()
        self.sources: dict[Item, str] = {}
        self._items: tuple[Item, ...] = ()

    def forget(self) -> None:
        """The application has ended."""
        global _driver_root
        _driver_root = None
        sys.path[:] = [entry for entry in sys.path if not str(entry).startswith(self._root)]

    def shipment(self) -> Shipment:
        """What a stage that starts now needs."""
        own = (sys.prefix + os.sep + "lib", sys.base_prefix + os.sep + "lib", self._root)
        path = (os.path.abspath(entry) for entry in sys.path if isinstance(entry, str))
        python_path = tuple(entry for entry in path if not entry.startswith(own))
        return Shipment(self._items, python_path, store_settings.for_tasks())

    def add(self, path: str, kind: Kind, *, recursive: bool = False) -> None:
        """Add a file, a folder or an archive, and make it available on the driver too."""
        text, _, alias = os.fspath(path).partition("#") if kind is Kind.ARCHIVE else (path, "", "")
        source = resolve_path(text)
        name = alias or os.path.basename(source)
        if (found := filesystem(source).stat(source)) is None:
            raise PathNotFoundError(f"{source} does not exist.")
        if os.sep in name or name in ("", ".", ".."):
            raise PySparkValueError(f"{name!r} must be the plain name of a file or folder.")
        if found.is_folder:
            if not recursive:
                raise PySparkValueError(f"{source} is a folder: use addFile(path, recursive=True).")
            kind = Kind.FOLDER
        with self._lock:
            for item, earlier in self.sources.items():
                if item.name == name and earlier.partition("#")[0] != source:
                    raise PySparkValueError(
                        f"{source} cannot be added: {earlier} has the same name."
                    )
                if item.name == name and (kind is not Kind.MODULE or item.kind is kind):
                    return
            item = self._next_item(name, kind)
            stored = os.path.join(self._folder, item.stored)
            _copy_in(found, stored)
            _place(item, stored, self._root)
            _make_importable(item, self._root)
            self._items += (item,)
            self.sources[item] = source + (f"#{alias}" if alias else "")

    def add_script_modules(self) -> None:
        """Add the modules and packages beside the job's script, for workers on other machines."""
        import tarfile

        script = getattr(sys.modules["__main__"], "__file__", None)
        folder = os.path.dirname(os.path.realpath(script)) if script else os.getcwd()
        item = self._next_item(_SCRIPT_MODULES, Kind.FOLDER)
        with tarfile.open(
            os.path.join(self._folder, item.stored), "w", dereference=True
        ) as archive:
            for path in script_modules(folder):
                with contextlib.suppress(OSError):  # What cannot be read cannot be imported either.
                    archive.add(path, os.path.relpath(path, folder), recursive=False)
        self._items += (item,)

    def _next_item(self, name: str, kind: Kind) -> Item:
        return Item(f"file-{len(self._items)}", name, kind)


def _copy_in(source: InputFile, stored: str) -> None:
    """Keep a copy of a file, or a tar archive of a folder."""
    if not source.is_folder:
        with open_file(source) as file, open(stored, "wb") as copy:
            shutil.copyfileobj(file, copy)
    elif not is_remote(source.path):
        os.rename(shutil.make_archive(stored, "tar", source.path), stored)
    else:
        import tarfile

        with tarfile.open(stored, "w") as archive:
            for each in filesystem(source.path).walk(source.path, lambda _: False):
                if not each.is_folder:
                    member = tarfile.TarInfo(each.path[len(source.path) + 1 :])
                    member.size = each.size
                    with open_file(each) as file:
                        archive.addfile(member, file)


def script_modules(folder: str) -> Iterator[str]:
    """The files beside a script that are sent with it."""
    room = MAX_SCRIPT_FOLDER_BYTES
    for path in _module_files(folder):
        with contextlib.suppress(OSError):
            if (size := os.path.getsize(path)) > room:
                job_log.warning(
                    "%s is not sent to workers: the script's folder is too large.", path
                )
                continue
            room -= size
            yield path


def _module_files(folder: str) -> Iterator[str]:
    """Python files, and all the files of packages. Other folders count for their Python files."""
    stack = [(folder, 0, False)]
    while stack:
        current, depth, in_package = stack.pop()
        with contextlib.suppress(OSError):
            for entry in sorted(os.scandir(current), key=lambda entry: entry.name):
                if (
                    entry.is_file()
                    and (entry.name.endswith(".py") or in_package)
                    and entry.name[0] != "."
                ):
                    yield entry.path
                elif entry.is_dir() and entry.name.isidentifier() and entry.name != "__pycache__":
                    package = in_package or os.path.exists(os.path.join(entry.path, "__init__.py"))
                    dotted = os.path.relpath(entry.path, folder).replace(os.sep, ".")
                    if (package and depth < 20) or depth == 0 or dotted in sys.modules:
                        stack.append((entry.path, depth + 1, package))


def install(shipment: Shipment, env: TaskEnv) -> None:
    """Give a slot the files and the import path of a stage. A host fetches each file once."""
    global _installed
    if shipment == _installed:
        return
    store_settings.adopt(shipment.stores)
    root = new_file(env.spec.files_folder, "").rstrip(os.sep)
    if env.spec.beside_driver:
        sys.path[:0] = [entry for entry in shipment.python_path if entry not in sys.path]
    for item in shipment.items:
        if not os.path.lexists(os.path.join(root, item.name)):
            stored = env.files.local_copy(item.stored)
            with exclusively(root):
                _place(item, stored, root)
        _make_importable(item, root)
        if (
            item.name == _SCRIPT_MODULES
            and (modules := os.path.join(root, item.name)) not in sys.path
        ):
            # Beside the driver, the script's real folder comes first.
            sys.path.insert(len(sys.path) if env.spec.beside_driver else 0, modules)
    _installed = shipment


def _place(item: Item, stored: str, root: str) -> None:
    target = os.path.join(root, item.name)
    if os.path.lexists(target):
        return
    draft = os.path.join(os.path.dirname(root), f"unpacking-{os.getpid()}")
    try:
        if item.kind in (Kind.FILE, Kind.MODULE):
            shutil.copyfile(stored, draft)
            os.chmod(draft, 0o700)  # Scripts for pipe() are shipped this way.
        else:
            unpack(stored, draft, item.name)
        os.rename(draft, target)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def unpack(archive: str, folder: str, name: str) -> None:
    """Unpack a tar or zip archive into a new folder, and nowhere outside it."""
    import tarfile
    import zipfile

    os.mkdir(folder)
    try:
        if tarfile.is_tarfile(archive):
            with tarfile.open(archive) as tar:
                tar.extractall(folder, filter="data")
        else:
            with zipfile.ZipFile(archive) as zipped:
                for member in zipped.infolist():
                    path = zipped.extract(member, folder)  # It drops `..` and leading slashes.
                    if member.external_attr >> 16 & 0o100:
                        os.chmod(path, 0o700)
    except (tarfile.TarError, zipfile.BadZipFile, EOFError) as error:
        raise BadInputError(
            f"{name} cannot be unpacked as a tar or zip archive: {error}."
        ) from None


def _make_importable(item: Item, root: str) -> None:
    path = os.path.join(root, item.name)
    if item.kind is Kind.MODULE:
        entry = path if item.name.lower().endswith(PACKAGE_EXTENSIONS) else root
        if entry not in sys.path:
            sys.path.insert(1, entry)
    importlib.invalidate_caches()
