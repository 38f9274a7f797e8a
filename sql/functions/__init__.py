"""The functions of Columns. Each is a call of the SQL function of its name.

A string is a column's name where a parameter is a `ColumnOrName`, and text everywhere else.
"""

# ruff: noqa: F403
from typing import TYPE_CHECKING

from .aggregates import *
from .arrays import *
from .basics import *
from .conditions import *
from .dates import *
from .documents import *
from .environment import *
from .generators import *
from .hashes import *
from .lambdas import *
from .maps import *
from .numbers import *
from .patterns import *
from .python import *
from .ranks import *
from .sketches import *
from .strings import *
from .times import *
from .variants import *
from .vectors import *
from .xpaths import *

if not TYPE_CHECKING:
    _FAMILIES = f"{__name__}."
    __all__ = [
        name
        for name, value in list(globals().items())
        if getattr(value, "__module__", "").startswith(_FAMILIES)
        and not value.__module__.endswith(".arguments")
    ] + [name for name in python.__all__ if name[0].isupper()]  # noqa: F405

    def __getattr__(name: str) -> object:
        from ...catalyst.functions.absent import why_absent

        raise AttributeError(f"minispark lacks the function `{name}`.{why_absent(name)}")
