"""The messages of an authenticated connection: simple queries, and the extended protocol."""

import struct
import traceback
from collections.abc import Callable, Sequence

from ..actors.logs import Log
from ..catalyst.errors import AnalysisException
from ..catalyst.parser.scripts import Piece, statements_of
from ..catalyst.zones import tzinfo_of
from ..sql import SparkSession
from . import pg_types as pg
from .arguments import argument
from .client import Client, Prepared
from .encoding import data_rows
from .failures import INTERNAL, sql_error
from .inference import stand_ins
from .pg_types import Field
from .portals import Portal, formats
from .requests import Request
from .wire import (
    MAX_MESSAGE_BYTES,
    NOT_SUPPORTED,
    PROTOCOL_VIOLATION,
    SYNTAX_ERROR,
    Body,
    FatalError,
    HungUpError,
    SqlError,
    Wire,
    counted,
    string,
)
from .work import Work

_QUERY, _SYNC, _FLUSH, _TERMINATE = b"Q", b"S", b"H", b"X"
_UNTYPED = (0, 705)


class Connection:
    """All its methods run on one thread. Others only look at `work`."""

    def __init__(self, wire: Wire, session: SparkSession, key: bytes, log: Log) -> None:
        self._wire = wire
        self._key = key
        self._log = log
        self._client = Client(session, key, wire.send_warning)
        self.work: Work | None = None
        # The statement that an error would be about.
        self._request: Request | None = None

    def serve(self, given: dict[str, str]) -> None:
        """Start the session with the client's parameters, and answer until the client leaves."""
        try:
            self._client.start(given)
        except Exception as error:
            raise sql_error(error, None) from None
        self._wire.send(b"K", self._key)
        self._ready()
        handlers: dict[bytes, Callable[[Body], None]] = {
            _QUERY: self._query,
            b"P": self._parse,
            b"B": self._bind,
            b"D": self._describe,
            b"E": self._execute,
            b"C": self._close,
            _FLUSH: lambda _: self._wire.flush(),
        }
        skipping = False
        while (kind := self._wire.read(1)) != _TERMINATE:
            if kind != _SYNC and kind not in handlers:
                raise FatalError(PROTOCOL_VIOLATION, f"The message type {kind!r} is not supported.")
            body = self._wire.read_body(MAX_MESSAGE_BYTES)
            if kind != _SYNC and not skipping:
                skipping = not self._handle(handlers[kind], body) and kind != _QUERY
            if kind == _SYNC or (kind == _QUERY and not skipping):
                skipping = False
                self._ready()

    def close(self) -> None:
        """Release what the session holds."""
        self._client.portals.items.clear()
        self._client.statements.items.clear()
        self._client.mirror.close()
        self._client.drop_views()

    def _working(self) -> Work:
        if self.work is None:
            self.work = Work(self._client.session.sparkContext)
            self.work.interrupt = self._client.mirror.interrupt
        return self.work

    def _handle(self, handler: Callable[[Body], None], body: Body) -> bool:
        """Whether a message was handled without an error."""
        work, self._request = self._working(), None
        try:
            try:
                handler(body)
            except Exception:
                work.check()  # Whatever cancelling has caused is reported as that.
                raise
        except HungUpError:
            raise
        except Exception as cause:
            error = sql_error(cause, self._request)
            if error.fields["C"] == INTERNAL:
                frames = "".join(traceback.format_tb(cause.__traceback__))
                self._log.warning("internal error", kind=type(cause).__name__, frames=frames)
            self._wire.send_error(error)
            self._wire.flush()
            return False
        finally:
            work.end()
        return True

    def _ready(self) -> None:
        client, self.work = self._client, None
        if not client.transaction.is_open:
            client.close_portals()
        for name, value in client.parameters.news().items():
            self._wire.send(b"S", string(name) + string(value))
        self._wire.send(b"Z", b"T" if client.transaction.is_open else b"I")
        self._wire.flush()

    def _begin(self, request: Request) -> Request:
        self._request = request
        self._working().begin(self._client.parameters.timeout_s)
        return request

    def _query(self, body: Body) -> None:
        for piece in statements_of(body.string()) or [Piece("", 0)]:
            request = self._begin(self._client.request(piece))
            portal = Portal(request, self._client.action(request, []))
            if portal.action.fields is not None:
                self._send_fields(portal.action.fields, portal.binary)
            self._run(portal, None)

    def _parse(self, body: Body) -> None:
        name, text, oids = body.string(), body.string(), body.numbers("I")
        piece, *more = statements_of(text) or [Piece("", 0)]
        if more:
            raise SqlError(SYNTAX_ERROR, "A prepared statement cannot be several statements.")
        for number, oid in enumerate(oids, 1):
            if oid not in pg.BY_OID and oid not in _UNTYPED:
                raise SqlError(NOT_SUPPORTED, f"Spark has no type for ${number}, of the OID {oid}.")
        request = self._begin(self._client.request(piece))
        prepared = self._client.prepare(request, [pg.BY_OID.get(oid) for oid in oids])
        self._client.statements.add(name, prepared)
        self._wire.send(b"1")

    def _bind(self, body: Body) -> None:
        name, prepared = body.string(), self._client.statements[body.string()]
        request, codes = self._begin(prepared.request), body.numbers("h")
        given = [body.value() for _ in range(body.number("H"))]
        if len(given) != len(prepared.kinds):
            message = f"The statement has {len(prepared.kinds)} parameters, not {len(given)}."
            raise SqlError(PROTOCOL_VIOLATION, message)
        triples = zip(prepared.kinds, given, formats(codes, len(given)), strict=True)
        values = [
            argument(number, kind or pg.TEXT, data, binary)
            for number, (kind, data, binary) in enumerate(triples, 1)
        ]
        action = self._client.action(request, values)
        if prepared.described is not None and _oids(prepared.described) != _oids(action.fields):
            # By these words and this routine, drivers know to prepare it again.
            message = "cached plan must not change result type"
            raise SqlError(NOT_SUPPORTED, message, R="RevalidateCachedQuery")
        self._client.portals.add(name, Portal(request, action, body.numbers("h")))
        # Drivers keep the description of a statement's first portal for its later ones.
        prepared.described = action.fields
        self._wire.send(b"2")

    def _describe(self, body: Body) -> None:
        if body.take(1) == b"P":
            portal = self._client.portals[body.string()]
            self._send_fields(portal.action.fields, portal.binary)
            return
        prepared = self._client.statements[body.string()]
        fields = prepared.described = self._fields_of(prepared)
        self._wire.send(b"t", counted((each or pg.TEXT).oid.to_bytes(4) for each in prepared.kinds))
        self._send_fields(fields, [False] * len(fields or ()))

    def _fields_of(self, prepared: Prepared) -> Sequence[Field] | None:
        request, kinds = self._begin(prepared.request), prepared.kinds
        try:
            return self._client.action(request, stand_ins(request, kinds, nulls=True)).fields
        except AnalysisException:  # Some arguments must be constants that are not null.
            return self._client.action(request, stand_ins(request, kinds, nulls=False)).fields

    def _execute(self, body: Body) -> None:
        portal, limit = self._client.portals[body.string()], body.number("i")
        self._begin(portal.request)
        self._run(portal, limit if limit > 0 and portal.action.fields is not None else None)

    def _close(self, body: Body) -> None:
        named = self._client.portals if body.take(1) == b"P" else self._client.statements
        named.items.pop(body.string(), None)
        self._wire.send(b"3")

    def _send_fields(self, fields: Sequence[Field] | None, binary: Sequence[bool]) -> None:
        if fields is None:
            self._wire.send(b"n")
            return
        described = (
            string(name) + struct.pack("!IhIhih", 0, 0, kind.oid, kind.size, modifier, is_binary)
            for (name, kind, modifier), is_binary in zip(fields, binary, strict=True)
        )
        self._wire.send(b"T", counted(described))

    def _run(self, portal: Portal, limit: int | None) -> None:
        (tag, _, fields), count = portal.action, 0
        for batch in portal.take(limit):
            self._working().check()
            count += batch.num_rows
            if fields is not None:
                zone = tzinfo_of(self._client.session.conf._zone)
                self._wire.write(data_rows(batch, fields, portal.binary, zone))
        if count == limit:
            self._wire.send(b"s")
        elif tag:
            self._wire.send(b"C", string(tag.replace("{}", str(count))))
        else:
            self._wire.send(b"I")


def _oids(fields: Sequence[Field] | None) -> list[int]:
    return [field.type.oid for field in fields or ()]
