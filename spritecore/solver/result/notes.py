"""What the user should be told about a result."""

from collections.abc import Sequence

from spritecore.model.boxes import Box
from spritecore.model.scene import Sprite


def describe(
    sprites: Sequence[Sprite], groups: Sequence[tuple[Box, ...]], live: bool, missing_model: str | None
) -> list[str]:
    notes = []
    found = [sprite for sprite in sprites if not sprite.is_background]
    if live:
        kept = "The boxed sprites may be poor" if found else "No sprites were found"
        notes.append(
            f"This looks like live footage, which still pictures cannot show. {kept}, and the background is one still."
        )
    elif not found and not groups:
        camera = any(curve.keys for sprite in sprites for curve in sprite.motion.curves.values())
        notes.append(
            f"Nothing moves{' but the background' if camera else ''}, so no sprites were found. "
            "Box a still element to lift it off the background."
        )
    for number, boxes in enumerate(groups, 1):
        if not any(sprite.boxes is boxes for sprite in sprites):
            corners = ", ".join(f"{value:g}" for value in boxes[0].box)
            notes.append(
                f"There is nothing in the box of {boxes[0].name or f'Sprite {number}'} ({corners}) "
                "but the background or other sprites, so it gave no sprite."
            )
    if groups and (unboxed := [sprite.name for sprite in found if sprite.boxes not in groups]):
        notes.append(f"Something that had no box also moves, and was added: {', '.join(unboxed)}.")
    if flexible := [sprite.name for sprite in found if sprite.texture_index is not None]:
        notes.append(f"These change their look, so each is a sequence of pictures: {', '.join(flexible)}.")
    if missing_model:
        notes.append(
            f"The model {missing_model} is not installed, so sprites that never move were cut out on colour alone. "
            "Run `spritecore fetch-model` for better edges."
        )
    return notes
