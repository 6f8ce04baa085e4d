"""What the chapters show beside their mathematics: listings, sliders and figures."""

from everystep.book.listing import listing
from everystep.book.sliders import slider

__all__ = ["listing", "slider"]
