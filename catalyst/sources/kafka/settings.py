"""From Spark's `kafka.*` options, which are those of the Java client, to librdkafka's.

No error here shows an option's value, since it may be a secret.
"""

import re
from collections.abc import Collection

from ....actors.logs import job_log
from ...errors import IllegalArgumentException, unsupported
from ..options import Options, whole_number

_PREFIX = "kafka."
_RENAMED = {
    "fetch.max.wait.ms": "fetch.wait.max.ms",
    "max.request.size": "message.max.bytes",
    "receive.buffer.bytes": "socket.receive.buffer.bytes",
    "send.buffer.bytes": "socket.send.buffer.bytes",
    "ssl.keystore.certificate.chain": "ssl.certificate.pem",
    "ssl.keystore.key": "ssl.key.pem",
    "ssl.truststore.certificates": "ssl.ca.pem",
}
# They tune parts of the Java client that librdkafka lacks, or that minispark obeys itself.
_IDLE = {"default.api.timeout.ms", "max.block.ms", "max.poll.records", "client.dns.lookup"}
_OURS = {
    "auto.offset.reset": "use the option startingOffsets",
    "enable.auto.commit": "offsets are kept in the checkpoint",
    "enable.partition.eof": "minispark sets it",
    "interceptor.classes": "there is no JVM",
    "transactional.id": "the sink is at-least-once",
    **{
        f"{part}.{way}": "keys and values are bytes, so convert them in the DataFrame"
        for part in ("key", "value")
        for way in ("serializer", "deserializer")
    },
}
# For each login module, librdkafka's name for each of its fields, or None if it needs none.
_LOGINS: dict[str, dict[str, str | None]] = {
    "PlainLoginModule": {"username": "sasl.username", "password": "sasl.password"},
    "ScramLoginModule": {"username": "sasl.username", "password": "sasl.password"},
    "Krb5LoginModule": {
        "keyTab": "sasl.kerberos.keytab",
        "principal": "sasl.kerberos.principal",
        **dict.fromkeys(["useKeyTab", "storeKey", "useTicketCache", "renewTicket", "debug"]),
    },
    "OAuthBearerLoginModule": {
        "clientId": "sasl.oauthbearer.client.id",
        "clientSecret": "sasl.oauthbearer.client.secret",
        "scope": "sasl.oauthbearer.scope",
    },
}
_FIELD = r"""([\w.]+)\s*=\s*(?:"((?:\\.|[^"\\])*)"|'((?:\\.|[^'\\])*)'|([^\s;"']+)(?![^\s;]))"""
_JAAS = re.compile(rf"\s*(?:\w+\.)*(\w+)\s+(?i:required|requisite)((?:\s+{_FIELD})*)\s*;?\s*")


def invalid(message: str) -> IllegalArgumentException:
    """The error for options that cannot work."""
    return IllegalArgumentException("INVALID_OPTIONS", message)


def note_unknown(options: Options, known: Collection[str]) -> None:
    """Spark passes over options that it does not know, and jobs have come to carry them."""
    for name in options:
        if name not in known and not name.startswith(_PREFIX):
            job_log.warning(
                "The option %s has no effect. Those of Kafka's client start with kafka.", name
            )


def client_settings(options: Options) -> dict[str, str]:
    """What librdkafka is told."""
    given = {k.removeprefix(_PREFIX): v for k, v in options.items() if k.startswith(_PREFIX)}
    if not given.get("bootstrap.servers"):
        raise invalid("Option 'kafka.bootstrap.servers' must be specified.")
    for name in given.keys() & _OURS.keys():
        raise invalid(f"Kafka option '{name}' is not supported: {_OURS[name]}.")
    settings = {_RENAMED.get(k, k): v for k, v in given.items() if k not in _IDLE}
    if settings.pop("buffer.memory", None):
        kibibytes = whole_number(options, "kafka.buffer.memory", 0) // 1024
        settings["queue.buffering.max.kbytes"] = str(max(kibibytes, 1))
    _translate_tls(settings)
    if jaas := settings.pop("sasl.jaas.config", None):
        settings |= _login(jaas)
    if "sasl.oauthbearer.token.endpoint.url" in settings:
        settings.setdefault("sasl.oauthbearer.method", "oidc")
        if "OAuthBearerLoginCallbackHandler" in settings.get(
            "sasl.login.callback.handler.class", ""
        ):
            del settings["sasl.login.callback.handler.class"]
    return settings


def _translate_tls(settings: dict[str, str]) -> None:
    if settings.get("ssl.endpoint.identification.algorithm") == "":
        settings["ssl.endpoint.identification.algorithm"] = "none"
    trusted, own = (settings.pop(f"ssl.{s}store.type", "").upper() for s in ("trust", "key"))
    if path := settings.pop("ssl.truststore.location", None):
        if trusted != "PEM":
            raise unsupported(
                "Java's trust stores. Export the certificates as PEM, and set "
                "kafka.ssl.truststore.type to PEM"
            )
        settings["ssl.ca.location"] = path
    if own == "PEM" and (path := settings.pop("ssl.keystore.location", None)):
        settings["ssl.certificate.location"] = settings["ssl.key.location"] = path
    elif own == "JKS":
        raise unsupported("key stores of the type JKS. Convert it to PKCS12 or PEM")


def _login(jaas: str) -> dict[str, str]:
    found = _JAAS.fullmatch(jaas)
    if not found or found[1] not in _LOGINS:
        raise invalid(
            'kafka.sasl.jaas.config must look like `<module> required name="value" ...;`, with '
            f"one of the modules {', '.join(_LOGINS)}."
        )
    names = _LOGINS[found[1]] | {"serviceName": "sasl.kerberos.service.name"}
    settings = {}
    for field, *forms in re.findall(_FIELD, found[2]):
        if field not in names:
            raise invalid(f"In kafka.sasl.jaas.config, {found[1]} takes {', '.join(names)}.")
        if name := names[field]:
            settings[name] = re.sub(r"\\(.)", r"\1", "".join(forms))
    return settings
