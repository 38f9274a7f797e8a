"""Members of PySpark's classes that need Java. Each is refused by name."""

from collections.abc import Callable
from typing import NoReturn

from ..errors import PySparkAttributeError, PySparkNotImplementedError


def needs_hadoop(name: str) -> Callable[..., NoReturn]:
    """A method that exists only to say why it cannot work."""

    def refuse(*args: object, **kwargs: object) -> NoReturn:
        raise PySparkNotImplementedError(
            f"{name}() needs Hadoop's Java classes, and minispark has no JVM."
        )

    refuse.__doc__ = "Not supported: it needs Hadoop."
    return refuse


def needs_jvm(name: str) -> property:
    """An attribute through which PySpark scripts reach Java objects."""

    def refuse(self: object) -> NoReturn:
        raise PySparkAttributeError(f"{name} is a Java object, and minispark has no JVM.")

    return property(refuse)
