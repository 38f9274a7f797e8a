"""Places the boxes and arrows of a directed acyclic graph. The templates draw them as SVG."""

from collections import defaultdict
from collections.abc import Sequence
from graphlib import TopologicalSorter
from statistics import fmean
from typing import NamedTuple

BOX_WIDTH = 236
# So many characters of the monospaced font fit in a box.
LINE_CHARACTERS = 31
LINE_HEIGHT = 17
_HEAD_HEIGHT = 36
_MARGIN = 4
_GAP_ACROSS = 24
_GAP_ALONG = 34


class Node(NamedTuple):
    id: int
    # The nodes whose arrows come to this one. Those that are not in the graph are left out.
    inputs: Sequence[int]
    title: str
    # To the right of the title.
    note: str = ""
    lines: Sequence[str] = ()
    tooltip: str = ""
    tone: str = "plain"
    link: str = ""
    # Which part of it is done, if it is at work.
    done: float | None = None
    # The one of its lines that is to stand out.
    alert: str | None = None


class Box(NamedTuple):
    node: Node
    x: float
    y: float
    width: int
    height: int


class Picture(NamedTuple):
    width: float
    height: float
    boxes: list[Box]
    # SVG paths, and whether each reaches a box: a long arrow is drawn in pieces.
    arrows: list[tuple[str, bool]]


# A node in a rank: its own, or a later one through which its arrows pass.
_Spot = tuple[int, int]


def lay_out(nodes: Sequence[Node], *, sideways: bool = False) -> Picture:
    """Data flows down, or to the right. Each node is as near to what it feeds as it can be."""
    by_id = {node.id: node for node in nodes}
    ranks, feeds = _ranked(by_id)

    def extent(spot: _Spot, *, along: bool) -> int:
        if ranks[spot[0]] != spot[1]:
            return 0
        return BOX_WIDTH if along == sideways else _height(by_id[spot[0]])

    layers: defaultdict[int, list[_Spot]] = defaultdict(list)
    for spot in feeds:
        layers[spot[1]].append(spot)
    centres: dict[_Spot, float] = {}
    for rank in sorted(layers):
        wishes = {
            spot: fmean([centres[fed] for fed in feeds[spot]] or [0]) for spot in layers[rank]
        }
        spots = sorted(wishes, key=wishes.__getitem__)
        sizes = [extent(spot, along=False) + _GAP_ACROSS for spot in spots]
        centres.update(zip(spots, _spread([wishes[spot] for spot in spots], sizes), strict=True))
    edge = min((at - extent(spot, along=False) / 2 for spot, at in centres.items()), default=0)
    centres = {spot: at - edge + _MARGIN for spot, at in centres.items()}

    starts, ends, position = {}, {}, _MARGIN
    for rank in sorted(layers, reverse=True):
        starts[rank] = position
        ends[rank] = position + max(extent(spot, along=True) for spot in layers[rank])
        position = ends[rank] + _GAP_ALONG

    def place(along: float, across: float) -> tuple[float, float]:
        return (along, round(across)) if sideways else (round(across), along)

    def arrow(spot: _Spot, fed: _Spot) -> str:
        source, target, leaves, arrives = centres[spot], centres[fed], ends[spot[1]], starts[fed[1]]
        middle = (leaves + arrives) // 2
        points = (
            place(starts[spot[1]] + extent(spot, along=True), source),
            place(leaves, source),
            place(middle, source),
            place(middle, target),
            place(arrives - 6, target),
            place(arrives, target),
        )
        return "M{} L{} C{} {} {} L{}".format(*(f"{x},{y}" for x, y in points))

    boxes = []
    for node in nodes:
        spot = (node.id, ranks[node.id])
        corner = place(starts[spot[1]], centres[spot] - extent(spot, along=False) / 2)
        boxes.append(Box(node, *corner, BOX_WIDTH, _height(node)))
    breadth = max((at + extent(spot, along=False) / 2 for spot, at in centres.items()), default=0)
    width, height = place(ends.get(0, 0) + _MARGIN, breadth + _MARGIN)
    arrows = [(arrow(spot, fed), ranks[fed[0]] == fed[1]) for spot in feeds for fed in feeds[spot]]
    return Picture(width, height, boxes, arrows)


def clipped(text: str, characters: int = LINE_CHARACTERS) -> str:
    """Text that fits in a box."""
    return text if len(text) <= characters else f"{text[: characters - 1]}…"


def _height(node: Node) -> int:
    return _HEAD_HEIGHT + LINE_HEIGHT * len(node.lines) + (4 if node.lines else 0)


def _ranked(nodes: dict[int, Node]) -> tuple[dict[int, int], dict[_Spot, list[_Spot]]]:
    """Each node's distance from the end, and the spots in the next rank that each spot feeds."""
    inputs = {
        node.id: [each for each in dict.fromkeys(node.inputs) if each in nodes]
        for node in nodes.values()
    }
    ranks = dict.fromkeys(nodes, 0)
    last_first = list(TopologicalSorter(inputs).static_order())[::-1]
    for consumer in last_first:
        for source in inputs[consumer]:
            ranks[source] = max(ranks[source], ranks[consumer] + 1)
    feeds: dict[_Spot, list[_Spot]] = {(each, 0): [] for each in nodes if not ranks[each]}
    for consumer in last_first:
        for source in inputs[consumer]:
            fed = (consumer, ranks[consumer])
            # A node's long arrows share one line, until each leaves it.
            for rank in range(fed[1] + 1, ranks[source] + 1):
                is_joined = (source, rank) in feeds
                feeds.setdefault((source, rank), []).append(fed)
                if is_joined:
                    break
                fed = (source, rank)
    return ranks, feeds


def _spread(wishes: list[float], sizes: list[int]) -> list[float]:
    """The centres nearest to those wished for at which nothing overlaps, in the same order."""
    offsets, total = [], 0.0
    for size in sizes:
        offsets.append(total + size / 2)
        total += size
    # Neighbours that push each other move as one group: the sum of its shifts, and its size.
    groups: list[tuple[float, int]] = []
    for wish, offset in zip(wishes, offsets, strict=True):
        shifts, members = wish - offset, 1
        while groups and groups[-1][0] / groups[-1][1] > shifts / members:
            more_shifts, more_members = groups.pop()
            shifts, members = shifts + more_shifts, members + more_members
        groups.append((shifts, members))
    moves = (shifts / members for shifts, members in groups for _ in range(members))
    return [offset + move for offset, move in zip(offsets, moves, strict=True)]
