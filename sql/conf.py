"""The settings of one session, which can change while it runs."""

from collections.abc import Mapping
from typing import Any

from ..catalyst.errors import IllegalArgumentException, analysis_error, unsupported
from ..catalyst.zones import canonical_zone, machine_zone
from ..configs.settings import Settings, parse_value
from ..configs.sql_table import TIME_ZONE
from ..configs.table import SETTINGS
from ..errors import PySparkValueError, SparkNoSuchElementException
from ..storage import store_settings
from . import spark_defaults

NO_VALUE: Any = object()
_STATIC = {
    f"spark.sql.{name}"
    for name in ("warehouse.dir", "catalogImplementation", "ui.retainedExecutions")
}


def setting_text(value: object) -> str:
    """A value as Spark writes it in a setting or an option."""
    return str(value).lower() if isinstance(value, bool) else str(value)


def check_setting(key: str, value: str) -> None:
    """Raise if a SQL setting cannot have a value, or would not be obeyed."""
    if key == TIME_ZONE.name:
        canonical_zone(value)
    elif key in SETTINGS and key.startswith("spark.sql."):
        try:
            parse_value(SETTINGS[key], value)
        except PySparkValueError as error:
            raise IllegalArgumentException("INVALID_CONF_VALUE.TYPE_MISMATCH", str(error)) from None
    elif key in spark_defaults.FIXED or key.startswith("spark.sql.legacy."):
        default = spark_defaults.FIXED.get(key, "false") or ""
        if value.strip().lower() != default.lower():
            raise unsupported(f"the setting {key}={value}, which would change results")


def is_fixed_at_start(key: str) -> bool:
    """Whether a setting is the application's, so that a running session cannot change it."""
    return key in _STATIC or (key in SETTINGS and not key.startswith("spark.sql."))


class RuntimeConfig:
    """`spark.conf`. Values are checked when they are set."""

    def __init__(self, values: Mapping[str, str]) -> None:
        for key, value in values.items():
            check_setting(key, value)
            store_settings.change(key, value)
        self._machine_zone = machine_zone()
        self._adopt(dict(values))

    def _adopt(self, values: dict[str, str]) -> None:
        self._settings = Settings(values)
        self._zone = canonical_zone(values.get(TIME_ZONE.name, self._machine_zone))

    def set(self, key: str, value: str | int | bool) -> None:
        """Change a setting for the queries that follow."""
        self._check_modifiable(key)
        if value is None:
            raise IllegalArgumentException("INVALID_CONF_VALUE", f"{key} cannot be set to None.")
        check_setting(key, setting_text(value))
        self._adopt(self._settings.values | {key: setting_text(value)})
        store_settings.change(key, setting_text(value))

    def get(self, key: str, default: str | None = NO_VALUE) -> str | None:
        """The value that was set, or else `default`, or else the setting's own default."""
        if key in self._settings.values or default is not NO_VALUE:
            return self._settings.values.get(key, default)
        if key == TIME_ZONE.name:
            return self._machine_zone
        if key in spark_defaults.DEFAULTS:
            return spark_defaults.DEFAULTS[key]
        if key in SETTINGS:
            return SETTINGS[key].default
        raise SparkNoSuchElementException(f"[SQL_CONF_NOT_FOUND] {key} has not been set.")

    @property
    def getAll(self) -> dict[str, str]:
        """Every key that was set, with its value."""
        return dict(self._settings.values)

    def unset(self, key: str) -> None:
        """Give a setting its default again."""
        self._check_modifiable(key)
        self._adopt({name: value for name, value in self.getAll.items() if name != key})
        store_settings.change(key, None)

    def isModifiable(self, key: str) -> bool:
        """Whether this is a SQL setting that a running session can change."""
        known = key in SETTINGS or key in spark_defaults.DEFAULTS
        return known and not is_fixed_at_start(key)

    @staticmethod
    def _check_modifiable(key: str) -> None:
        if is_fixed_at_start(key):
            condition = "CANNOT_MODIFY_STATIC_CONFIG" if key in _STATIC else "CANNOT_MODIFY_CONFIG"
            raise analysis_error(condition, f"{key} can only be set before the session starts.")
