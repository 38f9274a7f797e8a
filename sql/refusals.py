"""Errors for arguments that are wrong, and for features that minispark lacks."""

from collections.abc import Callable
from typing import NoReturn

from ..errors import PySparkNotImplementedError, PySparkTypeError, PySparkValueError


def type_error(condition: str, message: str) -> PySparkTypeError:
    """An error to raise, with PySpark's name for it in front."""
    return PySparkTypeError(f"[{condition}] {message}")


def value_error(condition: str, message: str) -> PySparkValueError:
    """An error to raise, with PySpark's name for it in front."""
    return PySparkValueError(f"[{condition}] {message}")


def wrong_type(parameter: str, wanted: str, value: object) -> PySparkTypeError:
    """The error for an argument of another type than it should have."""
    message = f"`{parameter}` must be {wanted}, not {type(value).__name__}."
    return type_error("NOT_EXPECTED_TYPE", message)


def lacking(what: str) -> PySparkNotImplementedError:
    """The error for a feature of Spark's that is not here."""
    return PySparkNotImplementedError(f"[NOT_IMPLEMENTED] minispark does not support {what}.")


def refused(name: str, feature: str) -> Callable[..., NoReturn]:
    """A method that exists only to say which missing feature it needs."""

    def refuse(*args: object, **kwargs: object) -> NoReturn:
        raise lacking(f"{feature}, which `{name}` needs")

    refuse.__doc__ = f"Not supported: it needs {feature}."
    return refuse
