"""Graphics that lie over live footage: titles, captions, bars and logos."""

from spritecore.solver.overlays.find import find_overlays

__all__ = ["find_overlays"]
