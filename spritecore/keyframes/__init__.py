"""From the motion measured on every frame to the few keys that a designer would have set. See docs/keyframes.md."""

from spritecore.keyframes.motion import default_tolerance, fit_motion
from spritecore.keyframes.refitting import refit

__all__ = ["default_tolerance", "fit_motion", "refit"]
