"""A network's nodes and arcs as the recursions read them, with what can be reached from where.

A node either emits, taking one frame and one column of the scores, or is a junction, which takes
neither. Every junction is numbered after all the nodes with an arc to it.
"""

from typing import Any, NamedTuple

import numpy as np

from ...base.arrays import Array
from ...base.compiler.compiling import kernel

JUNCTION = -1
UNREACHABLE = 1 << 30


class Topology(NamedTuple):
    """Which nodes of a network lead to which, without any weights.

    Node n is the target of arcs first_arc[n] to first_arc[n + 1].

    remaining: the fewest frames from a node to the end. If nodes a to b are active in one frame,
    only next_low[a] up to next_high[b] can be in the next.
    """

    first_arc: Array
    arc_source: Array
    remaining: Array
    next_low: Array
    next_high: Array
    start: int
    end: int


@kernel
def survey(first_arc: Array, arc_source: Array, columns: Array, start: Any, end: Any) -> Topology:
    """Work out how far each node is from the end, and which nodes can follow it. The arrays are of int32."""
    nodes = len(columns)
    remaining = np.full(nodes, UNREACHABLE, np.int32)
    low = np.full(nodes, nodes, np.int32)
    high = np.full(nodes, 0, np.int32)
    furthest_this_frame = np.full(nodes, 0, np.int32)
    remaining[end] = 0
    changed = True
    while changed:
        changed = False
        for node in range(nodes - 1, -1, -1):
            emits = columns[node] != JUNCTION
            furthest = max(node, furthest_this_frame[node])
            for arc in range(first_arc[node], first_arc[node + 1]):
                source = arc_source[arc]
                if remaining[node] + emits < remaining[source]:
                    remaining[source] = remaining[node] + emits
                    changed = True
                if emits:
                    low[source] = min(low[source], node)
                    high[source] = max(high[source], furthest + 1)
                else:
                    furthest_this_frame[source] = max(furthest_this_frame[source], furthest)
    for node in range(1, nodes):
        low[-node - 1], high[node] = min(low[-node - 1], low[-node]), max(high[node], high[node - 1])
    # Unsigned indices spare the kernels a check for negative ones.
    return Topology(first_arc.view(np.uint32), arc_source.view(np.uint32), remaining, low, high, start, end)
