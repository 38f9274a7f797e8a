"""Checked, typed access to an application's settings."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import TypeVar

from ..errors import IllegalArgumentException
from . import table
from .table import Setting

T = TypeVar("T")

_MAX_MISTYPED_CHARACTERS = 4
_SECRET_NAME = re.compile(
    r"secret(?!\.file)|password|token|(access|account|encryption)[._]?key", re.IGNORECASE
)
# In a URL, as a parameter or before the host.
_SECRET_INSIDE = re.compile(r"(password|pwd|secret|token)=|://[^/@:]*:[^/@]+@", re.IGNORECASE)
# In code, SQL or a message: what follows a secret's name, or stands before a URL's host.
_SECRET_IN_TEXT = (
    r"""(?i)((?:secret|password|passwd|pwd|token|(?:access|account|api|encryption)[._-]?key)"""
    r"""[\w.]{0,40})(?:(['"`]?\s{0,9}[=:,]\s{0,9}[bfr]?|['"`]?\s{1,9})"""
    r"""(?:'(?:\\.|''|[^'\\\n])*'?|"(?:\\.|[^"\\\n])*"?)|(=)[^\s&;'"),]+)"""
    r"""|(://[^/@:\s]{0,200}:)[^/@\s]{1,500}(?=@)"""
)
_REDACTED = "*********(redacted)"
# A shorter value would be found inside ordinary words and numbers.
_MIN_SECRET_CHARACTERS = 6


class Settings:
    """Settings whose values have all been parsed, so that reading one cannot fail."""

    def __init__(self, values: Mapping[str, str] | None = None) -> None:
        self.values = dict(values or {})
        self._parsed: dict[str, object] = {}
        for name, setting in table.SETTINGS.items():
            text = self.values.get(name, setting.default)
            if text is not None:
                self._parsed[name] = parse_value(setting, text)
        self._check_together()

    def __getitem__(self, setting: Setting[T]) -> T:
        return self._parsed[setting.name]  # type: ignore[return-value]

    def get(self, setting: Setting[T]) -> T | None:
        """The value of a setting that has no default."""
        return self[setting] if setting.name in self._parsed else None

    @property
    def heartbeat_s(self) -> float:
        """Time between heartbeats: short enough that one late beat is not taken for a death."""
        return min(self[table.HEARTBEAT_INTERVAL], self[table.NETWORK_TIMEOUT] / 4)

    @property
    def executor_environment(self) -> dict[str, str]:
        """The variables given as `spark.executorEnv.NAME`."""
        prefix = table.EXECUTOR_ENV_PREFIX
        return {k.removeprefix(prefix): v for k, v in self.values.items() if k.startswith(prefix)}

    def near_misses(self) -> Iterator[str]:
        """A warning for each unknown key that looks like a mistyped known one."""
        known = table.SETTINGS.keys() | table.WITHOUT_EFFECT | table.UNSUPPORTED
        for name in sorted(self.values.keys() - known):
            if name.startswith(table.EXECUTOR_ENV_PREFIX):
                continue
            import difflib  # Costs start-up time, and most jobs have no unknown key.

            # The shared prefix would make every short name look like every other.
            tails = {key.lower().removeprefix("spark."): key for key in sorted(known)}
            tail = name.lower().removeprefix("spark.")
            for match in difflib.get_close_matches(tail, tails, n=1, cutoff=0.84):
                # Spark's long names share much with each other without being slips of the hand.
                likeness = difflib.SequenceMatcher(None, tail, match).ratio()
                if round((1 - likeness) * len(tail + match)) <= _MAX_MISTYPED_CHARACTERS:
                    yield (
                        f"{name} is not a setting, and has no effect. Did you mean {tails[match]}?"
                    )

    def _check_together(self) -> None:
        for name in table.UNSUPPORTED & self.values.keys():
            if self.values[name].lower() != "false":
                raise IllegalArgumentException(
                    "INVALID_CONF_VALUE", f"{name} is not supported, and would change the answer."
                )
        for name, value in self.executor_environment.items():
            if not name or "=" in name or "\0" in name + value:
                raise IllegalArgumentException(
                    "INVALID_CONF_VALUE",
                    f"{table.EXECUTOR_ENV_PREFIX}{name} cannot be an environment variable.",
                )
        for small, large in (
            (table.TASK_CPUS, table.EXECUTOR_CORES),
            (table.TASK_CPUS, table.CORES_MAX),
            (table.EXECUTOR_CORES, table.CORES_MAX),
            (table.MIN_EXECUTORS, table.MAX_EXECUTORS),
        ):
            low, high = self.get(small), self.get(large)
            if low is not None and high is not None and low > high:
                raise IllegalArgumentException(
                    "INVALID_CONF_VALUE",
                    f"{small.name} ({low}) must not be more than {large.name} ({high}).",
                )


def parse_value(setting: Setting[T], text: str) -> T:
    """Parse one value, or say what was expected in its place."""
    try:
        return setting.parse(text.strip())
    except ValueError as expected:
        raise IllegalArgumentException(
            "INVALID_CONF_VALUE", f"{setting.name} is {text!r}, but must be {expected}."
        ) from None


def redact(name: str, value: str) -> str:
    """The value as it may be shown: hidden if its name or a part of it suggests a secret."""
    is_secret = _SECRET_NAME.search(name) or _SECRET_INSIDE.search(value)
    return _REDACTED if is_secret else value


def secrets_among(settings: Mapping[str, str]) -> list[str]:
    """The values that `redact` hides, for `redact_text`."""
    hidden = [value for name, value in settings.items() if redact(name, value) != value]
    return sorted(
        (value for value in hidden if len(value) >= _MIN_SECRET_CHARACTERS), key=len, reverse=True
    )


def redact_text(text: str, secrets: Iterable[str] = ()) -> str:
    """Code, SQL or a message, less some known secrets and whatever is labelled as one."""
    for secret in secrets:
        text = text.replace(secret, _REDACTED)
    return re.sub(_SECRET_IN_TEXT, rf"\1\2\3\4{_REDACTED}", text)
