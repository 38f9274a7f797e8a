"""A table's folder changes only when its job has succeeded."""

from ...storage.commit import StagedOutput as TableOutput

__all__ = ["TableOutput"]
