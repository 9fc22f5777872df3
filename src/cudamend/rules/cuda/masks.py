"""How a port names the lanes that reach a place."""

from cudamend.rules.rule import Safety
from cudamend.tree.lanes.values import Spread

MASKS = {Spread.SAME: "0xffffffffu", Spread.ROW: "CUDAMEND_ROW_MASK", Spread.ANY: "__activemask()"}


def safety_of(spread: Spread) -> Safety:
    return "safe" if spread is Spread.SAME else "review"
