"""What the user should be told about a result."""

from collections.abc import Sequence

from spritecore.model.boxes import Box
from spritecore.model.scene import Sprite


def describe(sprites: Sequence[Sprite], groups: Sequence[tuple[Box, ...]], missing_model: str | None) -> list[str]:
    notes = []
    found = [sprite for sprite in sprites if not sprite.is_background]
    has_video = any(sprite.video for sprite in sprites if sprite.is_background)
    if has_video and not found and not groups:
        notes.append("No graphics were found, so the whole clip is one video. Box what you want to lift.")
    elif not found and not groups:
        camera = any(curve.keys for sprite in sprites for curve in sprite.motion.curves.values())
        notes.append(
            f"Nothing moves{' but the background' if camera else ''}, so no sprites were found. "
            "Box a still element to lift it off the background."
        )
    elif has_video:
        notes.append("Whatever was not lifted stays in the background, which is a video.")
    for number, boxes in enumerate(groups, 1):
        if not any(sprite.boxes is boxes for sprite in sprites):
            corners = ", ".join(f"{value:g}" for value in boxes[0].box)
            notes.append(
                f"There is nothing in the box of {boxes[0].name or f'Sprite {number}'} ({corners}) "
                "that could be lifted off the background and the other sprites, so it gave no sprite."
            )
    if groups and (unboxed := [sprite.name for sprite in found if sprite.boxes not in groups]):
        notes.append(f"Something that had no box passes in front, and was lifted too: {', '.join(unboxed)}.")
    if flexible := [sprite.name for sprite in found if sprite.texture_index is not None]:
        notes.append(f"These change their look, so each is a sequence of pictures: {', '.join(flexible)}.")
    if missing_model:
        notes.append(
            f"The model {missing_model} is not installed, so sprites that never move were cut out on colour alone. "
            "Run `spritecore fetch-model` for better edges."
        )
    return notes
