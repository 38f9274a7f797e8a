"""Arguments that are given as `name => value`."""

from .. import syntax
from ..errors import analysis_error, suggestion
from ..expressions import Literal
from ..functions.registry import entries
from ..types import STRING

_EXPLODES = ("explode", "explode_outer", "posexplode", "posexplode_outer")
# The built-in functions that take names in Spark, with their parameters.
_PARAMETERS: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(_EXPLODES, ("collection",)),
    **dict.fromkeys(("inline", "inline_outer"), ("input",)),
    **dict.fromkeys(("variant_explode", "variant_explode_outer"), ("input",)),
    "mask": ("str", "upperChar", "lowerChar", "digitChar", "otherChar"),
    "count_min_sketch": ("column", "epsilon", "confidence", "seed"),
}
_DEFAULTS = {"upperChar": "X", "lowerChar": "x", "digitChar": "n", "otherChar": None}


def split_named(call: syntax.Function) -> tuple[list[syntax.Term], dict[str, syntax.Term]]:
    """The arguments without a name, and the others by theirs."""
    positional: list[syntax.Term] = []
    named: dict[str, syntax.Term] = {}
    for term in call.args:
        if isinstance(term, syntax.Keyword):
            name, value = term.name, term.value
            if name in named:
                condition = "DUPLICATE_ROUTINE_PARAMETER_ASSIGNMENT.DOUBLE_NAMED_ARGUMENT_REFERENCE"
                raise analysis_error(condition, f"`{call.name}` is given `{name}` twice.")
            named[name] = value
        elif named:
            message = f"In `{call.name}`, an argument without a name follows one with a name."
            raise analysis_error("UNEXPECTED_POSITIONAL_ARGUMENT", message)
        else:
            positional.append(term)
    return positional, named


def in_order(call: syntax.Function) -> list[syntax.Term]:
    """The arguments of a built-in function, each in the place of its parameter."""
    terms, named = split_named(call)
    if not named or call.name not in entries():
        return terms
    if call.name not in _PARAMETERS:
        message = f"`{call.name}` takes no named arguments."
        raise analysis_error("NAMED_PARAMETERS_NOT_SUPPORTED", message)
    parameters = _PARAMETERS[call.name]
    for name in named:
        if name not in parameters:
            message = f"`{call.name}` has no parameter `{name}`.{suggestion(name, parameters)}"
            raise analysis_error("UNRECOGNIZED_PARAMETER_NAME", message)
        if name in parameters[: len(terms)]:
            condition = "DUPLICATE_ROUTINE_PARAMETER_ASSIGNMENT.BOTH_POSITIONAL_AND_NAMED"
            raise analysis_error(condition, f"`{call.name}` is given `{name}` twice.")
    for name in parameters[len(terms) :]:
        if name not in named and name not in _DEFAULTS:
            raise analysis_error("REQUIRED_PARAMETER_NOT_FOUND", f"`{call.name}` needs `{name}`.")
        default = _DEFAULTS.get(name)
        terms.append(named.get(name, Literal(default, STRING, text=default or "NULL")))
    return terms
