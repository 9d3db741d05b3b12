"""The largest jobs that are taken on. Anything past them is refused before work starts."""

from .errors import SpriteError

LEAST_SIDE = 16
MOST_SIDE = 8192
MOST_PIXELS = 8192 * 4320
"""A frame of 8K cinema."""
MOST_TEXTURE_SIDE = 16384
"""A panning background is larger than the frame."""
MOST_FRAMES = 18_000
"""Ten minutes at 30 frames a second."""
MOST_HOURS = 24
"""Of a file from which a range is taken."""
MOST_SPRITES = 100
MOST_BOXES = 1000
LEAST_FPS = 0.01
MOST_FPS = 1000
DOUBTFUL_CONFIDENCE = 0.7
"""A sprite with less is pointed out to the user."""


def check_size(name: str, width: int, height: int) -> None:
    if min(width, height) < LEAST_SIDE or max(width, height) > MOST_SIDE or width * height > MOST_PIXELS:
        raise SpriteError(
            f"{name} is {width}x{height}; frames may be from {LEAST_SIDE} to {MOST_SIDE} pixels a side, "
            f"and {MOST_PIXELS / 1e6:.0f} megapixels at most. Export it at another size."
        )


def check_duration(name: str, seconds: float) -> None:
    if seconds > MOST_HOURS * 3600:
        raise SpriteError(f"{name} lasts over {MOST_HOURS} hours. Trim it first.")


def check_length(name: str, frame_count: int) -> None:
    if frame_count > MOST_FRAMES:
        raise SpriteError(
            f"{name} has {frame_count} frames, and a job may have {MOST_FRAMES} at most. "
            "Trim it, or choose a part with --frames FIRST:LAST."
        )
