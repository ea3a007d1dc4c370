"""The Explorer in Chromium."""

from pathlib import Path

from afd import Afd, built
from processes import run


def first_paint(afd: Afd, place: str, text: str) -> float:
    """Milliseconds from opening a place, signed in, until a row with the text is painted."""
    variables = afd.variables | {"NODE_PATH": str(built("explorer/node_modules"))}
    return float(run("node", Path(__file__).with_name("first-paint.js"), place, text, variables=variables))
