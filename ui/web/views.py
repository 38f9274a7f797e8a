"""What every view needs: its type, checked parameters, and answers that are not pages."""

import json
from collections.abc import Callable, Collection, Mapping
from typing import TypeVar

from aiohttp import web

from ...configs.units import integer

K = TypeVar("K")
V = TypeVar("V")

View = Callable[[web.Request], web.Response]
# By the pattern of a path. Only GET is served: nothing can be changed from here.
Site = Mapping[str, View]

# In a pattern, after the name of a part. A longer number names nothing.
NUMBER = "[0-9]{1,18}"


def found(items: Mapping[K, V], key: K, noun: str) -> V:
    """An item, or a 404."""
    if key not in items:
        raise web.HTTPNotFound(
            text=f"There is no {noun} {key}. If there was one, it has since been forgotten."
        )
    return items[key]


def parameter(request: web.Request, name: str, parse: Callable[[str], V], default: V) -> V:
    """A value from the query string, or a 400. `parse` is as for a setting."""
    if name not in request.query:
        return default
    try:
        return parse(request.query[name])
    except ValueError as expected:
        raise web.HTTPBadRequest(text=f"The parameter {name} must be {expected}.") from None


def count(request: web.Request, name: str, default: int) -> int:
    """A whole number from the query string."""
    return parameter(request, name, integer(0, 2**62), default)


def one_of(options: Collection[str]) -> Callable[[str], str]:
    """A parser of one of some words, in any letter case."""

    def parse(text: str) -> str:
        for option in options:
            if option.lower() == text.lower():
                return option
        raise ValueError(f"one of {', '.join(options)}")

    return parse


def as_json(value: object) -> web.Response:
    """An answer in JSON."""
    return web.json_response(text=json.dumps(value, separators=(",", ":")))
