"""Params, and the objects that have them."""

from __future__ import annotations

import copy
import os
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Self, TypeVar, overload

from ...errors import PySparkAttributeError, PySparkKeyError, PySparkTypeError, PySparkValueError
from .converters import TypeConverters

T = TypeVar("T")
P = TypeVar("P", bound="Params")
ParamMap = Mapping["Param[Any]", Any]
# The parent of a Param that belongs to a class, and not yet to an object.
NO_PARENT = "undefined"
NO_DEFAULT: Any = object()


class Identifiable:
    """Has a `uid` that no other object has, except its copies and the models that it fits."""

    def __init__(self) -> None:
        self.uid = self._randomUID()

    def __repr__(self) -> str:
        return self.uid

    @classmethod
    def _randomUID(cls) -> str:
        return f"{cls.__name__}_{os.urandom(6).hex()}"


class Param(Generic[T]):
    """A setting of one object. It is a key: the object holds the value."""

    default: Any = NO_DEFAULT

    def __init__(
        self,
        parent: Identifiable,
        name: str,
        doc: str,
        typeConverter: Callable[[Any], T] | None = None,
    ) -> None:
        if not isinstance(parent, Identifiable):
            raise PySparkTypeError(f"A Param's parent must be Identifiable, not {type(parent)}.")
        self.parent, self.name, self.doc = parent.uid, str(name), str(doc)
        self.typeConverter: Callable[[Any], T] = typeConverter or TypeConverters.identity

    def _copy_new_parent(self, parent: Identifiable) -> Self:
        owned = copy.copy(self)
        owned.parent = parent.uid
        return owned

    def __str__(self) -> str:
        return f"{self.parent}__{self.name}"

    def __repr__(self) -> str:
        return f"Param(parent={self.parent!r}, name={self.name!r}, doc={self.doc!r})"

    def __hash__(self) -> int:
        return hash((self.parent, self.name))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Param) and (self.parent, self.name) == (other.parent, other.name)


class Params(Identifiable):
    """Has Params, each of which may have a default and a value that was set."""

    # A class's defaults for Params that it inherits, by name.
    _param_defaults: ClassVar[Mapping[str, Any]] = {}

    def __init__(self) -> None:
        super().__init__()
        self._paramMap: dict[Param[Any], Any] = {}
        self._defaultParamMap: dict[Param[Any], Any] = {}
        members: dict[str, Any] = {}
        defaults: dict[str, Any] = {}
        for base in reversed(type(self).__mro__):
            members |= vars(base)
            for each in vars(base).values():
                if isinstance(each, Param) and each.default is not NO_DEFAULT:
                    defaults[each.name] = each.default
            defaults |= vars(base).get("_param_defaults", {})
        for name, member in members.items():
            if isinstance(member, Param):
                setattr(self, name, member._copy_new_parent(self))
        self._setDefault(
            **{name: each(self) if callable(each) else each for name, each in defaults.items()}
        )

    if TYPE_CHECKING:
        # The getters and setters of declared Params.
        def __getattr__(self, name: str) -> Any: ...

    @staticmethod
    def _dummy() -> Params:
        """The parent for a Param in the body of a class."""
        dummy = Params()
        dummy.uid = NO_PARENT
        return dummy

    @property
    def params(self) -> list[Param[Any]]:
        """All of them, by name."""
        return [each for _, each in sorted(vars(self).items()) if isinstance(each, Param)]

    def hasParam(self, paramName: str) -> bool:
        """Whether there is a Param of this name."""
        if not isinstance(paramName, str):
            raise PySparkTypeError(f"A Param's name is a string, not {paramName!r}.")
        return isinstance(vars(self).get(paramName), Param)

    def getParam(self, paramName: str) -> Param[Any]:
        """The Param of this name."""
        if not hasattr(self, paramName):
            raise PySparkAttributeError(
                f"{type(self).__name__!r} object has no attribute {paramName!r}"
            )
        if not isinstance(found := getattr(self, paramName), Param):
            raise PySparkValueError(f"`{paramName}` of {self.uid} is not a Param.")
        return found

    def isSet(self, param: str | Param[Any]) -> bool:
        """Whether the user has given a value."""
        return self._resolveParam(param) in self._paramMap

    def hasDefault(self, param: str | Param[Any]) -> bool:
        """Whether there is a default."""
        return self._resolveParam(param) in self._defaultParamMap

    def isDefined(self, param: str | Param[Any]) -> bool:
        """Whether there is a value, given or by default."""
        return self.isSet(param) or self.hasDefault(param)

    @overload
    def getOrDefault(self, param: Param[T]) -> T: ...
    @overload
    def getOrDefault(self, param: str) -> Any: ...
    def getOrDefault(self, param: str | Param[Any]) -> Any:
        """The value that was set, or else the default. `KeyError` if there is neither."""
        param = self._resolveParam(param)
        for values in (self._paramMap, self._defaultParamMap):
            if param in values:
                return values[param]
        raise PySparkKeyError(f"The param {param.name} of {self.uid} is not set.")

    def _optional(self, param: Param[T]) -> T | None:
        """The value, or None if there is none. So is an empty name, as of `weightCol`."""
        value = self.getOrDefault(param) if self.isDefined(param) else None
        return None if isinstance(value, str) and not value else value

    def explainParam(self, param: str | Param[Any]) -> str:
        """One line with the name, the meaning, the default and the value."""
        param = self._resolveParam(param)
        known = (("default", self._defaultParamMap), ("current", self._paramMap))
        values = ", ".join(f"{kind}: {each[param]}" for kind, each in known if param in each)
        return f"{param.name}: {param.doc} ({values or 'undefined'})"

    def explainParams(self) -> str:
        """A line for each Param."""
        return "\n".join(map(self.explainParam, self.params))

    def extractParamMap(self, extra: ParamMap | None = None) -> dict[Param[Any], Any]:
        """The defaults, overridden by what was set, overridden by `extra`."""
        return {**self._defaultParamMap, **self._paramMap, **(extra or {})}

    def set(self, param: Param[Any], value: Any) -> None:
        """Give a Param a value."""
        self._shouldOwn(param)
        self._set(**{param.name: value})

    def clear(self, param: Param[Any]) -> None:
        """Go back to a Param's default."""
        self._paramMap.pop(self._resolveParam(param), None)

    def copy(self, extra: ParamMap | None = None) -> Self:
        """A shallow copy with the same uid, and with those values of `extra` that are its own."""
        twin = copy.copy(self)
        twin._paramMap, twin._defaultParamMap = {}, {}
        return self._copyValues(twin, extra)

    def _check_params(self) -> None:
        """Called before the values are used. Raises if they cannot be."""

    def _shouldOwn(self, param: Param[Any]) -> None:
        if param.parent != self.uid or not self.hasParam(param.name):
            raise PySparkValueError(f"{param} is a Param of another object than {self.uid}.")

    def _resolveParam(self, param: str | Param[Any]) -> Param[Any]:
        if isinstance(param, str):
            return self.getParam(param)
        if not isinstance(param, Param):
            raise PySparkTypeError(f"{param!r} is neither a Param nor the name of one.")
        self._shouldOwn(param)
        return param

    def _converted(self, values: Mapping[str, Any]) -> dict[Param[Any], Any]:
        converted = {}
        for name, value in values.items():
            param = self.getParam(name)
            try:
                converted[param] = None if value is None else param.typeConverter(value)
            except TypeError as error:
                message = f"The param `{param.name}` cannot take this value: {error}"
                raise PySparkTypeError(message) from None
        return converted

    def _set(self, /, **kwargs: Any) -> Self:
        self._paramMap |= self._converted(kwargs)
        return self

    def _setDefault(self, /, **kwargs: Any) -> Self:
        self._defaultParamMap |= self._converted(kwargs)
        return self

    def _copyValues(self, to: P, extra: ParamMap | None = None) -> P:
        """Give `to` the values and defaults of the Params whose names it shares."""
        if extra is not None and not isinstance(extra, Mapping):
            raise PySparkTypeError(f"A param map is a dict, not a {type(extra).__name__}.")
        for key in extra or {}:
            if not isinstance(key, Param):
                raise PySparkTypeError(f"A param map's keys are Params, and {key!r} is not one.")
        values = {**self._paramMap, **(extra or {})}
        for param in self.params:
            if to.hasParam(param.name):
                if param in self._defaultParamMap:
                    to._defaultParamMap[to.getParam(param.name)] = self._defaultParamMap[param]
                if param in values:
                    to._set(**{param.name: values[param]})
        return to

    def _resetUid(self, newUid: Any) -> Self:
        self.uid = str(newUid)
        renamed = {param: param._copy_new_parent(self) for param in self.params}
        vars(self).update({param.name: param for param in renamed.values()})
        self._paramMap, self._defaultParamMap = (
            {renamed[param]: value for param, value in values.items()}
            for values in (self._paramMap, self._defaultParamMap)
        )
        return self
