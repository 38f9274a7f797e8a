"""Real clusters for tests, faults to inject into them, and assertions about DataFrames."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .cluster import ChaosCluster
    from .faults import Fault
    from .injector import Strike
    from .moments import (
        JobFinished,
        JobStarted,
        StageFinished,
        StageStarted,
        TaskFinished,
        TaskStarted,
    )
    from .utils import assertDataFrameEqual, assertSchemaEqual

# pytest imports this package for the plugin in every project, so the engine loads only on use.
_MODULE_OF = {
    "ChaosCluster": "cluster",
    "Fault": "faults",
    "Strike": "injector",
    "assertDataFrameEqual": "utils",
    "assertSchemaEqual": "utils",
}

__all__ = [
    "ChaosCluster",
    "Fault",
    "JobFinished",
    "JobStarted",
    "StageFinished",
    "StageStarted",
    "Strike",
    "TaskFinished",
    "TaskStarted",
    "assertDataFrameEqual",
    "assertSchemaEqual",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(
            importlib.import_module(f"{__name__}.{_MODULE_OF.get(name, 'moments')}"), name
        )
