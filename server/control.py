"""PostgreSQL's SET, RESET and SHOW. Those that are about Spark's settings are left to Spark."""

from collections.abc import Sequence

import pyarrow as pa

from ..catalyst.parser.cursor import STRING, Lexeme
from .parameters import PARAMETERS, Parameters
from .pg_types import TEXT, Field
from .portals import Action
from .requests import Request, name_of
from .transactions import is_read_only
from .wire import NOT_SUPPORTED, SqlError

_SPELLED_OUT = {
    ("TIME", "ZONE"): "timezone",
    ("TRANSACTION", "ISOLATION", "LEVEL"): "transaction_isolation",
}
_SET_BY_WORD = {"NAMES": "client_encoding", "SCHEMA": "search_path"}


def control_action(request: Request, parameters: Parameters) -> Action | None:
    """The action of a statement about PostgreSQL's parameters."""
    verb, rest = request.words[0], request.tokens[1:]
    if request.starts("SET", "SESSION", "CHARACTERISTICS", "AS", "TRANSACTION"):
        read_only = is_read_only(request.words[5:])
        value = parameters["default_transaction_read_only"] if read_only is None else read_only
        return Action(verb, lambda: parameters.set("default_transaction_read_only", str(value)))
    if verb == "SET" and rest[1:] and rest[1].word not in (".", "="):
        if rest[0].word == "LOCAL":
            raise SqlError(NOT_SUPPORTED, "SET LOCAL is not supported. Use SET, and then RESET.")
        rest = rest[rest[0].word == "SESSION" :]
    if verb == "SET":
        return _assignment(rest, parameters)
    if verb not in ("SHOW", "RESET"):
        return None
    name = _name(rest)
    if (verb, name) == ("SHOW", "all"):
        rows = [(each.name, parameters[key]) for key, each in PARAMETERS.items()]
        return _shown(("name", "setting"), rows)
    if name not in PARAMETERS:
        return None
    if verb == "RESET":
        return Action(verb, lambda: parameters.reset(name))
    return _shown((PARAMETERS[name].name,), [(parameters[name],)])


def _name(tokens: Sequence[Lexeme]) -> str:
    spelled = _SPELLED_OUT.get(tuple(token.word for token in tokens))
    return spelled or "".join(token.text for token in tokens).lower()


def _assignment(tokens: Sequence[Lexeme], parameters: Parameters) -> Action | None:
    words = [token.word for token in tokens]
    sign = next((n for n, word in enumerate(words) if word in ("=", "TO")), len(words))
    name, given = _name(tokens[:sign]), tokens[sign + 1 :]
    if words[1:] == [STRING] and words[0] in _SET_BY_WORD:
        name, given = _SET_BY_WORD[words[0]], tokens[1:]
    if words in (["TIME", "ZONE", "DEFAULT"], ["TIME", "ZONE", "LOCAL"]):
        return Action("SET", lambda: parameters.reset("timezone"))
    if name not in PARAMETERS:
        return None
    if not given:
        return _shown(("key", "value"), [(PARAMETERS[name].name, parameters[name])])
    if [token.word for token in given] == ["DEFAULT"]:
        return Action("SET", lambda: parameters.reset(name))
    value = "".join(token.text if name == "timezone" else name_of(token) for token in given)
    return Action("SET", lambda: parameters.set(name, value))


def _shown(names: Sequence[str], rows: Sequence[Sequence[str]]) -> Action:
    batch = pa.record_batch(list(map(list, zip(*rows, strict=True))), list(names))
    return Action("SHOW", lambda: [batch], [Field(name, TEXT) for name in names])
