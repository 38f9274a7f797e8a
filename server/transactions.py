"""Transaction blocks as drivers expect them, over an engine in which each write commits at once."""

from collections.abc import Callable, Sequence

from .portals import Action
from .requests import Request, name_of
from .wire import NOT_SUPPORTED, SYNTAX_ERROR, SqlError

_NOISE = {"WORK", "TRANSACTION", "SAVEPOINT", ","}
# Each statement sees what was committed before it started.
_HARMLESS = (
    "ISOLATION LEVEL READ COMMITTED",
    "ISOLATION LEVEL READ UNCOMMITTED",
    "NOT DEFERRABLE",
    "DEFERRABLE",
)


def is_read_only(words: Sequence[str]) -> bool | None:
    """What some transaction modes say of writing, if anything."""
    text = " ".join(word for word in words if word not in _NOISE)
    for mode in _HARMLESS:
        text = text.replace(mode, "")
    if "ISOLATION" in text:
        raise SqlError(NOT_SUPPORTED, "The only isolation level is READ COMMITTED.")
    if text.strip() not in ("", "READ ONLY", "READ WRITE"):
        raise SqlError(SYNTAX_ERROR, f"`{text.strip()}` is not a mode of a transaction.")
    return "ONLY" in text if text.strip() else None


class Transaction:
    """Counts the writes of a block, so that no ROLLBACK seems to have undone one."""

    def __init__(self, warn: Callable[[str, str], None], on_end: Callable[[], None]) -> None:
        self._warn = warn
        self._on_end = on_end
        self.is_open = False
        # None where the session's default holds.
        self.read_only: bool | None = None
        self._writes = 0
        # Each with the number of writes before it.
        self._savepoints: list[tuple[str, int]] = []

    def wrote(self) -> None:
        """Note a statement that has changed something."""
        if self.is_open and not self._writes:
            self._warn("01000", "This change is committed already. ROLLBACK cannot undo it.")
        self._writes += self.is_open

    def action(self, request: Request) -> Action | None:
        """The action of a statement about transactions."""
        verb = request.words[0]
        rest = [word for word in request.words[1:] if word not in ("WORK", "TRANSACTION")]
        name = name_of(request.tokens[-1])
        if verb == "BEGIN" or request.starts("START", "TRANSACTION"):
            read_only = is_read_only(rest)
            return Action("BEGIN", lambda: self._begin(read_only))
        if request.starts("SET", "TRANSACTION"):
            read_only = is_read_only(rest)
            return Action("SET", lambda: self._set_mode(read_only))
        if verb in ("COMMIT", "END") and not rest:
            return Action("COMMIT", self._end)
        if verb in ("ROLLBACK", "ABORT") and not rest:
            return Action("ROLLBACK", self._roll_back)
        if verb == "SAVEPOINT" and len(rest) == 1:
            return Action(verb, lambda: self._save(name))
        if verb == "RELEASE" and rest[:-1] in ([], ["SAVEPOINT"]):
            return Action(verb, lambda: self._release(name))
        if verb == "ROLLBACK" and rest[:-1] in (["TO"], ["TO", "SAVEPOINT"]):
            return Action(verb, lambda: self._roll_back_to(name))
        return None

    def _begin(self, read_only: bool | None) -> None:
        self.is_open = True
        self._set_mode(read_only)

    def _set_mode(self, read_only: bool | None) -> None:
        if self.is_open and read_only is not None:
            self.read_only = read_only

    def _end(self) -> None:
        self.is_open, self.read_only, self._writes, self._savepoints = False, None, 0, []
        self._on_end()

    def _roll_back(self) -> None:
        writes = self._writes
        self._end()
        _refuse_to_undo(writes)

    def _save(self, name: str) -> None:
        if not self.is_open:
            raise SqlError("25P01", "A savepoint needs a transaction block.")
        self._savepoints.append((name, self._writes))

    def _find(self, name: str) -> int:
        for index in reversed(range(len(self._savepoints))):
            if self._savepoints[index][0] == name:
                return index
        raise SqlError("3B001", f"There is no savepoint `{name}`.")

    def _release(self, name: str) -> None:
        del self._savepoints[self._find(name) :]

    def _roll_back_to(self, name: str) -> None:
        del self._savepoints[self._find(name) + 1 :]
        _refuse_to_undo(self._writes - self._savepoints[-1][1])


def _refuse_to_undo(writes: int) -> None:
    if writes:
        what = "1 statement" if writes == 1 else f"{writes} statements"
        message = f"ROLLBACK undid nothing: the changes of {what} were committed at once, and stay."
        raise SqlError(NOT_SUPPORTED, message)
