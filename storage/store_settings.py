"""Hadoop's `fs.s3a.*` settings and AWS's variables, as the arguments of an S3 client.

They belong to the process, not to paths or plans: the driver has the application's, and tasks get
a copy with their stage.
"""

import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from ..configs.units import boolean, integer
from ..errors import IllegalArgumentException

T = TypeVar("T")

_HADOOP = "spark.hadoop."
_S3A = "fs.s3a."
_KEYS = ("access.key", "secret.key", "session.token")
_KEY_VARIABLES = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN")
_REGION_VARIABLES = ("AWS_REGION", "AWS_DEFAULT_REGION")
_ENDPOINT_VARIABLES = ("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL")
# Without these, data would be stored less privately than was asked, or as someone else.
_REFUSED = (
    "acl.default",
    "encryption.algorithm",
    "server-side-encryption-algorithm",
    "delegation.token.binding",
)
_KEY_PROVIDER = re.compile(r"SimpleAWS|TemporaryAWS")
# The client's own search covers these.
_CHAIN_PROVIDER = re.compile(r"Default|Environment|Profile|Instance|Container|WebIdentity")
_AWS_REGION = re.compile(r"s3[.-](?:dualstack\.)?([a-z]{2}(?:-[a-z]+)+-\d)\.")
_ADDRESS = re.compile(r"(localhost|[\d.]+|\[.*\])(:\d+)?")


@dataclass(frozen=True, repr=False)
class StoreSettings:
    """Values by their Hadoop or variable names. Its repr shows none."""

    values: Mapping[str, str]

    def scrubbed(self, text: str) -> str:
        """A message without any key or token."""
        for name, value in self.values.items():
            if value and (name.endswith((*_KEYS, "password")) or name in _KEY_VARIABLES):
                text = re.sub(rf"(?<![\w/.-]){re.escape(value)}(?![\w/-])", "(redacted)", text)
        return text

    def client_arguments(self, bucket: str) -> dict[str, Any]:
        """For `pyarrow.fs.S3FileSystem`, and `attempts`. A bucket's own settings come first."""
        own = {
            name.removeprefix(prefix): value.strip()
            for prefix in (_S3A, f"{_S3A}bucket.{bucket}.")
            for name, value in self.values.items()
            if name.startswith(prefix)
        }
        for name in _REFUSED:
            if own.get(name):
                raise _refused(f"{_S3A}{name} is not supported. Set it on the bucket instead.")
        attempts = _parsed(own, "attempts.maximum", integer(0), "3")
        return {**self._place(own), **self._identity(own), "attempts": max(attempts, 1)}

    def _variable(self, names: tuple[str, ...]) -> str:
        return next(filter(None, map(self.values.get, names)), "")

    def _place(self, own: Mapping[str, str]) -> dict[str, Any]:
        endpoint = own.get("endpoint") or self._variable(_ENDPOINT_VARIABLES)
        scheme, _, host = endpoint.rstrip("/").rpartition("://")
        if "@" in host:
            raise _refused(f"{_S3A}endpoint must not hold a user or a password.")
        secure = _parsed(own, "connection.ssl.enabled", boolean, "true")
        named = _AWS_REGION.search(host)
        region = (
            own.get("endpoint.region") or (named and named[1]) or self._variable(_REGION_VARIABLES)
        )
        if host == "s3.amazonaws.com":  # Hadoop's name for wherever the bucket is.
            host = ""
        by_path = _parsed(own, "path.style.access", boolean, "true")
        place = {
            "endpoint_override": host or None,
            "scheme": scheme or ("https" if secure else "http"),
            "region": region or ("us-east-1" if host else None),
            "force_virtual_addressing": not (by_path or _ADDRESS.fullmatch(host)),
        }
        if own.get("proxy.host"):
            place["proxy_options"] = {
                "scheme": "https"
                if _parsed(own, "proxy.ssl.enabled", boolean, "false")
                else "http",
                "host": own["proxy.host"],
                "port": _parsed(own, "proxy.port", integer(1, 65535), "443" if secure else "80"),
                "username": own.get("proxy.username"),
                "password": own.get("proxy.password"),
            }
        return place

    def _identity(self, own: Mapping[str, str]) -> dict[str, Any]:
        """The first provider that has something to offer decides."""
        keys = [own.get(name) for name in _KEYS]
        from_variables = [self.values.get(name) for name in _KEY_VARIABLES]
        keys = keys if any(keys[:2]) else from_variables
        providers = own.get("aws.credentials.provider") or "SimpleAWS,Default"
        for provider in (name.strip().rpartition(".")[2] for name in providers.split(",")):
            if provider.startswith("Anonymous"):
                return {"anonymous": True}
            if provider.startswith("AssumedRole"):
                return _role(own)
            if _KEY_PROVIDER.match(provider):
                if any(keys[:2]):
                    return _explicit(keys)
            elif not _CHAIN_PROVIDER.search(provider):
                raise _refused(f"The credentials provider {provider} needs Java.")
            elif provider.startswith(("Default", "Environment")) and any(from_variables[:2]):
                return _explicit(from_variables)
            elif not provider.startswith("Environment"):
                return {}
        raise _refused(f"{providers} found no keys. Set {_S3A}access.key and {_S3A}secret.key.")


def _explicit(keys: list[str | None]) -> dict[str, Any]:
    if not all(keys[:2]):
        raise _refused("An S3 access key and its secret key must be given together.")
    return {"access_key": keys[0], "secret_key": keys[1], "session_token": keys[2] or None}


def _role(own: Mapping[str, str]) -> dict[str, Any]:
    if not own.get("assumed.role.arn") or own.get("access.key"):
        raise _refused(
            f"Assuming a role needs {_S3A}assumed.role.arn, and keys that come from the "
            f"machine or its environment, not from {_S3A}access.key."
        )
    return {
        "role_arn": own["assumed.role.arn"],
        "session_name": own.get("assumed.role.session.name"),
        "external_id": own.get("assumed.role.external.id"),
    }


def _parsed(own: Mapping[str, str], name: str, parse: Callable[[str], T], default: str) -> T:
    try:
        return parse(own.get(name) or default)
    except ValueError as expected:
        raise _refused(f"{_S3A}{name} is {own[name]!r}, but must be {expected}.") from None


def _refused(message: str) -> IllegalArgumentException:
    return IllegalArgumentException("INVALID_CONF_VALUE", message)


_application: dict[str, str] = {}
_from_driver: StoreSettings | None = None
_in_use = False


def start_application(values: Mapping[str, str]) -> None:
    """Replace the driver's settings with those among an application's."""
    global _in_use
    _application.clear()
    _in_use = False
    for name, value in values.items():
        change(name, value)


def change(name: str, value: str | None) -> None:
    """Set or unset one setting on the driver, if it is one of a store's."""
    name = name.removeprefix(_HADOOP)
    if value is None:
        _application.pop(name, None)
    elif name.startswith(_S3A):
        _application[name] = value


def current() -> StoreSettings:
    """The settings with which this process reaches a store."""
    global _in_use
    _in_use = True
    if _from_driver:
        return _from_driver
    names = (*_KEY_VARIABLES, *_REGION_VARIABLES, *_ENDPOINT_VARIABLES)
    return StoreSettings(_application | {name: os.getenv(name, "") for name in names})


def for_tasks() -> StoreSettings | None:
    """Keys leave the driver only once the application has used S3."""
    return current() if _in_use else None


def adopt(settings: StoreSettings | None) -> None:
    """Use the driver's settings in a task."""
    global _from_driver
    _from_driver = settings
