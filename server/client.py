"""The state of one client's session, and which action each of its statements is."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import pyarrow as pa

from ..catalyst import statements, syntax
from ..catalyst.catalog.records import CATALOG
from ..catalyst.parser.cursor import END, NUMERAL
from ..catalyst.parser.scripts import Piece
from ..sql import SparkSession, commands
from .control import control_action
from .inference import inferred
from .mirror import Mirror
from .parameters import Parameters
from .pg_types import Field, PgType
from .portals import Action, Named, Portal
from .requests import Request, name_of
from .spark_actions import spark_action
from .transactions import Transaction
from .translation import cast_parameters, is_about_catalog
from .wire import NOT_SUPPORTED, SYNTAX_ERROR, SqlError

_MAX_STATEMENTS = 10_000
_MAX_PORTALS = 100


@dataclass
class Prepared:
    """A parameter whose type is None is text. `described` is what the client was promised."""

    request: Request
    kinds: list[PgType | None]
    described: Sequence[Field] | None = None


class Client:
    """A Spark session, and what PostgreSQL has around one."""

    def __init__(self, session: SparkSession, key: bytes, warn: Callable[[str, str], None]) -> None:
        self.session = session
        self.transaction = Transaction(warn, self.close_portals)
        self.parameters = Parameters(session, lambda: self.transaction.read_only)
        self.statements = Named[Prepared]("prepared statement", _MAX_STATEMENTS, "26000", "42P05")
        self.portals = Named[Portal]("cursor", _MAX_PORTALS, "34000", "42P03")
        self.mirror = Mirror(session, self.parameters, int.from_bytes(key[:4]))
        self._settings_at_start: dict[str, str] = {}

    def start(self, given: dict[str, str]) -> None:
        """Apply the parameters of a StartupMessage."""
        user = given.pop("user")
        database = given.pop("database", "") or user
        self.mirror.user, self.mirror.database = user, database
        # Drivers send the first two when the user has named none.
        is_default = database in (user, "postgres", CATALOG)
        if not is_default or self.session.catalog.databaseExists(f"`{database.replace('`', '')}`"):
            self.parameters.use(database)
        options = [word for word in given.pop("options", "").split() if word != "-c"]
        pairs = [word.removeprefix("-c").removeprefix("--").partition("=")[::2] for word in options]
        for name, value in (*given.items(), *pairs):
            self.parameters.set(name, value)
        self.parameters.remember()
        self._settings_at_start = self.session.conf.getAll

    def request(self, piece: Piece) -> Request:
        """A statement, read as this session's parameters say."""
        return Request(piece, self.parameters.quoted_names)

    def prepare(self, request: Request, kinds: list[PgType | None]) -> Prepared:
        """A statement with the types of all its parameters."""
        kinds = kinds + [None] * (max(request.markers, default=-1) + 1 - len(kinds))
        if None in kinds and is_about_catalog(request):
            kinds = cast_parameters(request, kinds)
        elif None in kinds:
            is_cursor = request.starts("DECLARE") and "FOR" in request.words[:-1]
            query = request.from_token(request.words.index("FOR") + 1) if is_cursor else request
            kinds = inferred(self.session, query, kinds)
        return Prepared(request, kinds)

    def action(self, request: Request, values: Sequence[syntax.Term]) -> Action:
        """What a statement will do. Making it changes nothing."""
        if not request.text:
            return Action("", lambda: None)
        if max(request.markers, default=-1) >= len(values):
            raise SqlError("42P02", f"There is no value for ${max(request.markers) + 1}.")
        own = request.words != [END] and (
            self.transaction.action(request)
            or control_action(request, self.parameters)
            or self._own_action(request, values)
        )
        return own or self._query_or_command(request, values)

    def _query_or_command(self, request: Request, values: Sequence[syntax.Term]) -> Action:
        if is_about_catalog(request):
            return self.mirror.action(request, values)
        return spark_action(self.session, request, values, self._write)

    def _write(self, change: Callable[[], None]) -> None:
        if self.parameters.read_only:
            raise SqlError("25006", "This transaction is read-only.")
        change()
        self.transaction.wrote()

    def _own_action(self, request: Request, values: Sequence[syntax.Term]) -> Action | None:
        words, last = request.words, name_of(request.tokens[-1])
        which = None if words[-1] == "ALL" else last
        match words:
            case ["DECLARE", _, *rest] if "CURSOR" in rest and "FOR" in rest[:-1]:
                return self._declare(request, values)
            case ["FETCH" | "MOVE", *direction, _]:
                return self._fetch(request, direction, self.portals[last])
            case ["CLOSE", _]:
                return Action("CLOSE CURSOR", lambda: self.portals.remove(which))
            case ["DEALLOCATE", _] | ["DEALLOCATE", "PREPARE", _]:
                tag = "DEALLOCATE" if which else "DEALLOCATE ALL"
                return Action(tag, lambda: self.statements.remove(which))
            case ["RESET", "ALL"]:
                return Action("RESET", self._reset)
            case ["DISCARD", "ALL"]:
                return Action("DISCARD ALL", self._discard)
            case ["UNLISTEN", "*"]:  # Pools send it. Nothing can have been listened to.
                return Action("UNLISTEN", lambda: None)
        return None

    def _declare(self, request: Request, values: Sequence[syntax.Term]) -> Action:
        end = request.words.index("FOR", 2)
        options = " ".join(request.words[2:end])
        if "BINARY" in options or "SCROLL" in options.replace("NO SCROLL", ""):
            raise SqlError(NOT_SUPPORTED, "A cursor cannot be BINARY or SCROLL.")
        query = request.from_token(end + 1)
        portal = Portal(query, self._query_or_command(query, values), held="WITH HOLD" in options)
        if portal.action.fields is None:
            raise SqlError(SYNTAX_ERROR, "A cursor needs a query.")

        def declare() -> None:
            if not (portal.held or self.transaction.is_open):
                raise SqlError("25P01", "A cursor needs a transaction block, or WITH HOLD.")
            self.portals.add(name_of(request.tokens[1]), portal)

        return Action("DECLARE CURSOR", declare)

    def _fetch(self, request: Request, direction: list[str], portal: Portal) -> Action:
        counts = [token.text for token in request.tokens if token.word == NUMERAL]
        amount = [word for word in direction if word not in ("FORWARD", "NEXT", "FROM", "IN")]
        if amount not in ([], ["ALL"], [NUMERAL]) or not all(map(str.isdecimal, counts)):
            raise SqlError(NOT_SUPPORTED, "A cursor only moves forward, by a count or by ALL.")
        limit = None if amount == ["ALL"] else int(counts[0]) if counts else 1

        def passed() -> Iterator[pa.RecordBatch]:
            return portal.take(limit)

        verb = request.words[0]
        return Action(verb + " {}", passed, portal.action.fields if verb == "FETCH" else None)

    def _reset(self) -> None:
        conf = self.session.conf
        commands.run(self.session, statements.ResetSetting(), {})
        for key, value in self._settings_at_start.items() - conf.getAll.items():
            conf.set(key, value)
        self.parameters.reset()

    def _discard(self) -> None:
        self.statements.remove(None)
        self.portals.remove(None)
        self.drop_views()
        self._reset()

    def close_portals(self) -> None:
        """Close those that end with a transaction."""
        self.portals.items = {name: each for name, each in self.portals.items.items() if each.held}

    def drop_views(self) -> None:
        """Drop the temporary views, and so their cached rows."""
        for view in list(self.session._views.own.values()):
            if view.plan:
                self.session._engine.unpersist(view.plan)
        self.session._views.own.clear()
