"""Templates, in which every value is escaped, and how they write numbers, times and places."""

import re
import time
from typing import Any

import jinja2
from aiohttp import web

from ...configs.units import format_size

# What Spark's JSON calls a state, in the words and colours of the pages.
_STATES = {
    "ACTIVE": ("Running", "running"),
    "RUNNING": ("Running", "running"),
    "COMPLETE": ("Succeeded", "good"),
    "SUCCEEDED": ("Succeeded", "good"),
    "SUCCESS": ("Succeeded", "good"),
    "FINISHED": ("Finished", "good"),
    "ALIVE": ("Alive", "good"),
    "FAILED": ("Failed", "bad"),
    "ERROR": ("Error", "bad"),
    "LOST": ("Lost", "bad"),
    **{
        state: (state.capitalize(), "warn")
        for state in ("DRAINING", "KILLED", "RELAUNCHING", "SUBMITTED", "UNKNOWN", "WAITING")
    },
}
_FOLDER_OF_SITE = re.compile(r"(?<= at )/[^:]*/(?=[^/:]+:\d)")


def page(template: str, /, **values: Any) -> web.Response:
    """A template, filled in."""
    return web.Response(
        text=_templates.get_template(template).render(values), content_type="text/html"
    )


def duration(seconds: float) -> str:
    """A length of time, in about three digits."""
    if seconds < 0.9995:
        digits = 1 if 0 < seconds < 0.00995 else 0
        return f"{max(seconds, 0) * 1000:.{digits}f}".removesuffix(".0") + " ms"
    if seconds < 59.95:
        return f"{seconds:.1f}".removesuffix(".0") + " s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest} s" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min"


def moment(seconds: float) -> str:
    """A time in the server's zone, with its date unless that is today."""
    then = time.localtime(seconds)
    is_today = then[:3] == time.localtime()[:3]
    return time.strftime("%H:%M:%S" if is_today else "%Y-%m-%d %H:%M:%S", then)


def short_site(site: str) -> str:
    """A call site without its folder."""
    return _FOLDER_OF_SITE.sub("", site, count=1)


def state(name: str) -> tuple[str, str]:
    """The word for a state, and the class that colours it."""
    return _STATES.get(name, (name.capitalize(), "quiet"))


def counted(number: int, noun: str) -> str:
    """Such as `1 task` and `1,200 tasks`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


_templates = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.filters |= {
    "counted": counted,
    "duration": duration,
    "first_line": lambda text: text.strip().partition("\n")[0],
    "moment": moment,
    "number": "{:,.0f}".format,
    "short_site": short_site,
    "size": format_size,
    "state": state,
}
_templates.globals["zone"] = lambda: time.strftime("%Z")
