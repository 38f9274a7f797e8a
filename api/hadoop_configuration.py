"""`sc._jsc.hadoopConfiguration()`, through which many jobs give their S3 settings."""

from typing import NoReturn

from ..configs import table
from ..configs.settings import Settings
from ..errors import IllegalArgumentException, PySparkAttributeError
from ..storage import store_settings

_PREFIX = "spark.hadoop."


class HadoopConfiguration:
    """The `spark.hadoop.*` settings without that prefix. Those of stores can change."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._values = {
            name.removeprefix(_PREFIX): value
            for name, value in settings.values.items()
            if name.startswith(_PREFIX)
        }

    def set(self, name: str, value: object) -> None:
        """Change a setting for the jobs that follow."""
        text = str(value).lower() if isinstance(value, bool) else str(value)
        changed = Settings(self._settings.values | {_PREFIX + name: text})
        setting = table.SETTINGS.get(_PREFIX + name)
        if setting and changed[setting] != self._settings[setting]:
            raise IllegalArgumentException(
                "CANNOT_MODIFY_CONFIG", f"Set {setting.name} before the application starts."
            )
        self._values[name] = text
        store_settings.change(name, text)

    setBoolean = setInt = setLong = set

    def get(self, name: str, default: str | None = None) -> str | None:
        """The value that was set, or else `default`."""
        return self._values.get(name, default)

    def unset(self, name: str) -> None:
        """Give a store's setting its default again."""
        self._values.pop(name, None)
        store_settings.change(name, None)


class JavaContext:
    """Stands where PySpark has its Java context."""

    def __init__(self, settings: Settings) -> None:
        self._configuration = HadoopConfiguration(settings)

    def hadoopConfiguration(self) -> HadoopConfiguration:
        """The application's settings for file systems."""
        return self._configuration

    def __getattr__(self, name: str) -> NoReturn:
        raise PySparkAttributeError(f"_jsc.{name} is a Java method, and minispark has no JVM.")
