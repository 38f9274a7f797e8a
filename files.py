"""What `pyspark.files` offers, and the repair of an interrupted commit."""

import os

from .api.files.paths import resolve_path
from .api.files.shipping import SparkFiles
from .storage import commit

__all__ = ["SparkFiles", "finish_commit"]


def finish_commit(path: "str | os.PathLike[str]") -> bool:
    """Publish the rest of the files of a job that was killed while it committed to a folder.

    Returns whether there was such a commit. A store is reached with the application's settings.
    """
    return commit.finish_commit(resolve_path(path))
