"""The video behind the sprites: the source's own pixels, filled in where a sprite was."""

from spritecore.solver.video_plate.removal import OverlayRemoval, remove_overlays

__all__ = ["OverlayRemoval", "remove_overlays"]
