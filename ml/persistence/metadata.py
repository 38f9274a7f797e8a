"""The file that says what a saved stage is, and the class that it names."""

import importlib
import json
import os
from typing import Any

from ...api.files.paths import resolve_path
from ...errors import BadInputError, PathNotFoundError, PySparkNotImplementedError
from ...storage import journal
from ...storage.filesystems import filesystem
from ..param.params import Params
from .folders import Path, create

FORMAT, FORMAT_VERSION = "minispark.ml", 1
_OURS = "minispark.ml."
_PUBLIC_MODULES = (
    *("pipeline", "feature", "classification", "regression"),
    *("clustering", "recommendation", "evaluation", "tuning"),
)


def write_metadata(folder: str, fields: dict[str, Any]) -> None:
    """One line of JSON, where Spark has its own."""
    text = json.dumps({"format": FORMAT, "formatVersion": FORMAT_VERSION, **fields})
    with create(os.path.join(folder, "metadata", "part-00000")) as file:
        file.write(text.encode() + b"\n")


def read_metadata(path: Path) -> dict[str, Any]:
    """The fields, if this release can read them."""
    folder = resolve_path(path)
    files = filesystem(folder)
    if journal.pending(folder):
        raise journal.unfinished(folder, "is half written")
    parts = files.children(os.path.join(folder, "metadata"), lambda name: name.startswith("part-"))
    if not parts:
        raise PathNotFoundError(f"No model is saved at {folder}: its metadata does not exist.")
    with files.open(parts[0]) as file:
        try:
            fields = dict(json.load(file))
        except (ValueError, TypeError) as error:
            raise BadInputError(f"{parts[0].path} is damaged: {error}") from None
    if fields.get("format") != FORMAT:
        raise PySparkNotImplementedError(
            f"{folder} holds a {fields.get('class')} that Apache Spark saved, and minispark reads "
            "only its own format. Fit the model again."
        )
    if fields.get("formatVersion") != FORMAT_VERSION:
        raise BadInputError(
            f"{folder} has format version {fields.get('formatVersion')}, and this minispark "
            f"reads version {FORMAT_VERSION}."
        )
    if missing := {"class", "uid", "paramMap", "defaultParamMap"} - fields.keys():
        raise BadInputError(f"{parts[0].path} is damaged: it lacks {', '.join(sorted(missing))}.")
    return fields


def class_name(kind: type) -> str:
    """Our own classes go by their bare names, so that their files can move."""
    module = _OURS if kind.__module__.startswith(_OURS) else f"{kind.__module__}."
    return module + kind.__name__


def named_class(name: str) -> type[Params]:
    """The class of a saved stage. Nothing but a subclass of Params is ever handed out."""
    module, _, bare = name.rpartition(".")
    modules = [_OURS + each for each in _PUBLIC_MODULES] if module + "." == _OURS else [module]
    for each in modules:
        # Importing a package's `__main__` would run a program.
        if each.endswith(".__main__") or not all(map(str.isidentifier, each.split("."))):
            break
        try:
            found = vars(importlib.import_module(each)).get(bare)
        except ModuleNotFoundError:
            continue
        if isinstance(found, type) and issubclass(found, Params):
            return found
    raise BadInputError(
        f"Cannot load a {name}: there is no such subclass of Params here. "
        "Define the class, or make its module importable, before loading."
    )
