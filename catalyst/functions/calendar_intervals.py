"""Intervals that keep months, days and microseconds apart, as `make_interval` gives them."""

from ..errors import analysis_error
from ..expressions import Expr, Literal
from ..types import INT, LONG, CalendarIntervalType
from .building import call, fail
from .clocks import UNIT_MICROS
from .coercion import expect
from .intervals import SECONDS
from .numeric import unscaled
from .registry import OWN_TEXT, Invocation, function


def interval_parts(at: Invocation, interval: Expr) -> list[Expr]:
    """The months, the days and the microseconds."""
    return [
        call(at, f"struct_extract({{0}}, 'f{position}')", (interval,), kind, exact=True)
        for position, kind in enumerate((INT, INT, LONG))
    ]


@function("make_interval", "try_make_interval", text=OWN_TEXT)
def make_interval(at: Invocation, *given: Expr) -> Expr:
    if len(given) > 7:
        message = f"`{at.name}` takes 0 to 7 arguments, not {len(given)}."
        raise analysis_error("WRONG_NUM_ARGS.WITHOUT_SUGGESTION", message)
    zeros: list[Expr] = [Literal(0, INT, text=text) for text in (*"000000", "0.000000")]
    *wholes, seconds = list(given) + zeros[len(given) :]
    args = [*[expect(at, arg, INT) for arg in wholes], expect(at, seconds, SECONDS)]
    months = "TRY_CAST(CAST({0} AS BIGINT) * 12 + {1} AS INTEGER)"
    days = "TRY_CAST(CAST({2} AS BIGINT) * 7 + {3} AS INTEGER)"
    minutes = "(CAST({4} AS HUGEINT) * 60 + {5})"
    micros = f"TRY_CAST({minutes} * {UNIT_MICROS['MINUTE']} + {unscaled('{6}', SECONDS)} AS BIGINT)"
    raises, kind = at.ansi and at.name == "make_interval", CalendarIntervalType()
    sql = (
        f"CASE WHEN {' AND '.join(f'{part} IS NOT NULL' for part in (months, days, micros))} "
        f"THEN struct_pack(f0 := {months}, f1 := {days}, f2 := {micros})"
    )
    if raises:
        present = " AND ".join(f"{{{position}}} IS NOT NULL" for position in range(len(args)))
        sql += f" WHEN {present} THEN {fail('ARITHMETIC_OVERFLOW', 'The interval is too long.')}"
    result = call(at, f"{sql} END", args, kind, nullable=None if raises else True)
    return result.changed(text=f"{at.name}({', '.join(arg.text for arg in args)})")
