"""How each method and stream is drawn, the same in every figure and page."""

from typing import NamedTuple


class Look(NamedTuple):
    """The colour, marker and line of one method in a plot.

    The colours are Okabe and Ito's, which colour-blind readers can tell apart. The markers and lines tell
    the methods apart in grey.
    """

    colour: str
    marker: str
    line: str
    filled: bool = True


_LOOKS = {
    "audio": Look("#0072B2", "o", "--", filled=False),
    "video": Look("#009E73", "s", ":", filled=False),
    "fixed": Look("#777777", "x", "-"),
    "negative": Look("#56B4E9", "v", "-"),
    "inverse": Look("#CC79A7", "^", "-"),
    "plane": Look("#E69F00", "D", "-."),
    "msp": Look("#8C6D31", "<", ":", filled=False),
    "mwsp": Look("#6A3D9A", ">", ":", filled=False),
    "concatenated": Look("#117733", "v", "--", filled=False),
    "coupled": Look("#332288", "d", "-."),
    "agreement": Look("#D55E00", "o", "-"),
    "joint": Look("#882255", "P", "-"),
    "oracle": Look("#000000", "*", ":"),
}
_OTHER_COLOURS = ("#882255", "#999933", "#44AA99", "#AA4499", "#555555", "#6699CC", "#661100")


def look(name: str, position: int) -> Look:
    """Give a method's or stream's look. One that is not built in gets it by its position among those
    drawn.
    """
    colour = _OTHER_COLOURS[position % len(_OTHER_COLOURS)]
    other = Look(colour, "Ps^Dv><"[position % 7], ("-", "--", "-.")[position % 3], position % 2 == 0)
    return _LOOKS.get(name, other)
