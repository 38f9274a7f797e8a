"""Trees as the text of `toDebugString`."""

from collections.abc import Iterator

import numpy as np

from ...sql.literals import double_text
from .forest import Forest


def tree_text(tree: Forest, indent: int) -> str:
    """A line for each leaf and for each side of each split."""
    right = tree.right_children()

    def lines(node: int, margin: str) -> Iterator[str]:
        if tree.feature[node] < 0:
            yield f"{margin}Predict: {double_text(tree.prediction[node])}\n"
            return
        feature, (passes, fails) = tree.feature[node], _conditions(tree, node)
        yield f"{margin}If (feature {feature} {passes})\n"
        yield from lines(right[node] - 1, margin + " ")
        yield f"{margin}Else (feature {feature} {fails})\n"
        yield from lines(right[node], margin + " ")

    return "".join(lines(0, " " * indent))


def _conditions(tree: Forest, node: int) -> tuple[str, str]:
    if not tree.arity[node]:
        threshold = double_text(tree.threshold[node])
        return f"<= {threshold}", f"> {threshold}"
    members = np.flatnonzero(np.unpackbits(tree.members[node], count=tree.arity[node]))
    listed = "{" + ",".join(map(double_text, members.tolist())) + "}"
    return f"in {listed}", f"not in {listed}"
