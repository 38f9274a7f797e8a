"""What a rule is, and how a rule for one operator is applied to a whole plan."""

import enum
import functools
from collections.abc import Callable

from ..plans import Plan

# Takes a plan, and gives one with the same columns and rows; the very same object if it has no
# idea.
Rule = Callable[[Plan], Plan]


class Direction(enum.Enum):
    TOP_DOWN = enum.auto()
    BOTTOM_UP = enum.auto()


def rule(direction: Direction = Direction.BOTTOM_UP) -> Callable[[Rule], Rule]:
    """Make a rule for whole plans from a function that looks at one operator."""

    def everywhere(local: Rule) -> Rule:
        @functools.wraps(local)
        def apply(plan: Plan) -> Plan:
            if direction is Direction.TOP_DOWN:
                return local(plan).map_children(apply)
            return local(plan.map_children(apply))

        return apply

    return everywhere
