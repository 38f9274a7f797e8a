"""`SparkSession.builder`: from settings to a running session."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from ..api.conf import SparkConf
from ..api.context import SparkContext
from ..catalyst.execution.engine import prepare_process
from .conf import check_setting, is_fixed_at_start, setting_text
from .refusals import refused

if TYPE_CHECKING:
    from .session import SparkSession


class Builder:
    """Gathers settings for `getOrCreate`."""

    def __init__(self) -> None:
        self._options: dict[str, str] = {}

    def config(
        self,
        key: str | None = None,
        value: Any = None,
        conf: SparkConf | None = None,
        *,
        map: Mapping[str, Any] | None = None,
    ) -> Builder:
        """Set one value, or all those of a SparkConf or of a dict."""
        given = dict(conf.getAll()) if conf else map if map is not None else {str(key): value}
        self._options |= {k: setting_text(v) for k, v in given.items() if v is not None}
        return self

    def master(self, master: str) -> Builder:
        """Set where the application runs."""
        return self.config("spark.master", master)

    def appName(self, name: str) -> Builder:
        """Set the application's name."""
        return self.config("spark.app.name", name)

    def getOrCreate(self) -> SparkSession:
        """The running session, with these settings applied to it, or else a new one."""
        from .session import SparkSession

        with SparkSession._lock:
            session = SparkSession._running() or self.create()
        for key, value in self._options.items():
            if not is_fixed_at_start(key):
                session.conf.set(key, value)
        return session

    def create(self) -> SparkSession:
        """A new session, on the running SparkContext if there is one."""
        from .session import SparkSession

        conf = SparkConf().setAll(self._options.items())
        for key, value in conf.getAll():
            check_setting(key, value)
        prepare_process()
        return SparkSession(SparkContext.getOrCreate(conf), options=self._options)

    def enableHiveSupport(self) -> Builder:
        """Accepted, since tables always outlive the application. There is no Hive metastore."""
        return self.config("spark.sql.catalogImplementation", "hive")

    remote = refused("remote", "Spark Connect")


class NewBuilder:
    """An attribute that is a new `Builder` at each use, so that no settings linger."""

    def __get__(self, instance: object, owner: type) -> Builder:
        return Builder()
