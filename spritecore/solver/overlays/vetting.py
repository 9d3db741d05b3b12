"""Whether lettering that nobody boxed is a graphic, and not a sign or a pattern in the footage."""

from spritecore.solver.overlays.overlay import Overlay
from spritecore.solver.overlays.reel import Reel
from spritecore.solver.overlays.sightings import Sighting


def looks_drawn(reel: Reel, sighting: Sighting, overlay: Overlay) -> bool:
    return sighting.count > 1 and sighting.line.certainty > 0.85


def lies_over_footage(reel: Reel, overlay: Overlay) -> bool:
    return len(overlay.whole_frames) >= reel.lasting(0.25)
