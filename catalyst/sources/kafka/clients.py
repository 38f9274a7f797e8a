"""Connections to a cluster, and errors that hold none of its secrets."""

import contextlib
import re
from collections.abc import Iterator
from typing import Any

from ....configs.settings import redact_text
from ....errors import PySparkImportError, SparkException
from ..options import Options, whole_number
from .settings import client_settings, invalid

try:
    import confluent_kafka as library
except ImportError:
    _INSTALL = "Kafka needs a library: pip install confluent-kafka"
    raise PySparkImportError(_INSTALL) from None

__all__ = ["Cluster", "library"]

_SECRET_NAME = re.compile(r"password|secret|passphrase|key\.pem|oauthbearer\.config")
# Where librdkafka's defaults differ from the Java client's, Spark's results need the latter.
_DEFAULTS: dict[str, dict[str, Any]] = {
    "Consumer": {
        "isolation.level": "read_uncommitted",
        "check.crcs": True,
        "enable.auto.commit": False,
        "enable.partition.eof": True,
        "auto.offset.reset": "error",
        # Only rows that exist are asked for, and a fetch that waits holds up the next range.
        "fetch.wait.max.ms": 10,
        "fetch.queue.backoff.ms": 10,
    },
    "Producer": {
        "partitioner": "murmur2_random",
        "message.timeout.ms": 120_000,
        "queue.buffering.max.kbytes": 32 * 1024,
        "delivery.report.only.error": True,
    },
}
# A process keeps its last client of each kind, so that the next batch needs no handshake.
_idle: dict[str, "Client"] = {}


class Client:
    """librdkafka's consumer or producer, as `kafka`."""

    def __init__(self, kind: str, settings: dict[str, Any]) -> None:
        self.settings = settings
        # The last reason for which a broker could not be used. A timeout does not say.
        self.troubles: list[str] = []
        troubles = self.troubles

        def note(error: Any) -> None:
            if error.code() != library.KafkaError._ALL_BROKERS_DOWN:
                troubles[:] = [error.str()]

        self.kafka = getattr(library, kind)({**settings, "error_cb": note})

    def close(self) -> None:
        """End its threads and connections. What it has not sent is dropped."""
        if isinstance(self.kafka, library.Consumer):
            self.kafka.close()
        else:
            self.kafka.purge()


class Cluster:
    """How to reach some brokers, as a `Consumer` or a `Producer`. It goes to tasks."""

    def __init__(self, kind: str, options: Options) -> None:
        own = client_settings(options)
        self._kind, self._servers = kind, own["bootstrap.servers"]
        self._secrets = [text for name, text in own.items() if text and _SECRET_NAME.search(name)]
        self._settings = {"log_level": 7 if "debug" in own else 0, **_DEFAULTS[kind]}
        if kind == "Consumer":
            # No client joins the group, or commits to it, so all can have one name.
            prefix = options.get("groupidprefix", "spark-kafka-source")
            self._settings["group.id"] = f"{prefix}-minispark"
        elif own.get("acks", "all") in ("all", "-1"):
            self._settings["enable.idempotence"] = True
        self._settings |= own
        self.timeout_s = whole_number(options, "kafka.default.api.timeout.ms", 60_000) / 1000

    def connect(self) -> Client:
        """A new client. It is the caller's to close."""
        try:
            return Client(self._kind, self._settings)
        except library.KafkaException as error:
            raise invalid(f"Kafka's client refuses its options: {self._text(error)}") from None

    @contextlib.contextmanager
    def borrowed(self) -> Iterator[Client]:
        """A client for one task. It is kept for another only if all goes well."""
        client = _idle.pop(self._kind, None)
        if client and client.settings != self._settings:
            client.close()
            client = None
        client = client or self.connect()
        try:
            with self.explaining(client):
                yield client
        except BaseException:
            client.close()
            raise
        if other := _idle.get(self._kind):
            other.close()
        _idle[self._kind] = client

    @contextlib.contextmanager
    def explaining(self, client: Client) -> Iterator[None]:
        """Turn the library's errors into ours."""
        client.troubles.clear()
        try:
            yield
        except library.KafkaException as error:
            with contextlib.suppress(library.KafkaException):
                client.kafka.poll(0)  # Errors of connections are told to those who poll.
            why = "; ".join([self._text(error), *map(self._text, client.troubles)])
            raise SparkException(f"Kafka at {self._servers} failed: {why}") from None

    def _text(self, error: Exception | str) -> str:
        reason = error if isinstance(error, str) else error.args[0]
        text = reason.str() if isinstance(reason, library.KafkaError) else str(reason)
        return redact_text(text, self._secrets)
