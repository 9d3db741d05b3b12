"""Whether something that nobody boxed is a graphic, and not a sign or a pattern in the footage."""

import numpy as np

from spritecore.solver.imaging.masks import dilate, grown, length
from spritecore.solver.overlays.emblems import ALIVE, restlessness
from spritecore.solver.overlays.overlay import OPACITY, TRUSTED, Overlay
from spritecore.solver.overlays.reel import Reel
from spritecore.solver.overlays.sightings import Sighting
from spritecore.solver.overlays.views import Crop

SURE, POSSIBLE = 0.87, 0.82
"""The network's certainty of a line."""
CRISP, CRISPER_BY_PIXEL, CRISPEST = 0.4, 0.009, 0.76
"""How crisp the ink of drawn lettering is. The taller the line, the more of its pixels are wholly ink."""
LEAD_TIME = 1.2
"""Seconds by which a panel may come before its lettering, or go after it."""
CLEAR_FIT = 0.8
SHORTEST_LIFE = 0.2
"""Seconds for which a graphic shows whole."""


def _crispness(sighting: Sighting) -> float:
    """Above 0 if its ink is as crisp as that of drawn lettering."""
    ink = sighting.line.ink
    return float((ink**2).sum() / ink.sum() - min(CRISP + CRISPER_BY_PIXEL * len(ink), CRISPEST))


def looks_drawn(sighting: Sighting) -> bool:
    return sighting.line.certainty > SURE and _crispness(sighting) > 0


def is_worth_following(sighting: Sighting) -> bool:
    height, width = sighting.line.ink.shape
    possible = sighting.line.certainty > POSSIBLE and _crispness(sighting) > -0.12 and width > 1.5 * height
    return looks_drawn(sighting) or (possible and sighting.count > 1)


def is_graphic(reel: Reel, overlay: Overlay, is_drawn: bool) -> bool:
    """One that `is_drawn` in its look need only stay put. Any other must show that it is no part of the footage."""
    frames = overlay.whole_frames
    if len(frames) < reel.lasting(SHORTEST_LIFE):
        return False
    moving = sum(bool(pose[:OPACITY].any()) and pose[OPACITY] == 1 for pose in overlay.poses.values())
    rests = not overlay.poses[frames[0]][:OPACITY].any() and not overlay.poses[frames[-1]][:OPACITY].any()
    return (is_drawn and rests and len(frames) > moving) or _is_independent(reel, overlay)


def is_behind(reel: Reel, panel: Overlay, lettering: Overlay) -> bool:
    """Whether a panel is the lettering's, and not a window or a wall that the lettering happens to lie over."""
    ends = [(panel.life.start, lettering.life.start), (panel.life.stop, lettering.life.stop)]
    borders = reel.frames.start, reel.frames.stop
    together = any(own not in borders and abs(own - its) < reel.lasting(LEAD_TIME) for own, its in ends)
    is_clear = np.median(list(panel.fits.values())) > CLEAR_FIT and panel.cutout.alpha.max() == 1
    return bool(together or is_clear) or _is_independent(reel, panel)


def _is_independent(reel: Reel, overlay: Overlay) -> bool:
    """Whether its surroundings change while it does not, or it comes or goes while they do not."""
    crop = Crop(reel, grown(overlay.cutout.box, 6, reel.size))
    alpha = overlay.cutout.within(crop.box)[..., 3]
    inside, around = alpha > 0.7 * alpha.max(), dilate(alpha > 0.1, 6) & ~dilate(alpha > 0.1, 2)
    if not inside.any() or not around.any():
        return False
    frames = overlay.whole_frames
    straying = restlessness(crop.views(crop.some_of(frames), overlay))
    if np.median(straying[around]) > max(ALIVE, 2 * np.median(straying[inside])):
        return True
    for pair in ((overlay.life.start - 1, frames[0]), (frames[-1], overlay.life.stop)):
        if all(frame in reel.frames for frame in pair):
            before, after = crop.views(pair).astype(np.float32)
            change = length((after - before) @ TRUSTED.T) / 255
            if np.quantile(change[inside], 0.3) > 3 * max(ALIVE, float(np.quantile(change[around], 0.7))):
                return True
    return False
