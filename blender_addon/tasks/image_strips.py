"""The job that rebuilds the sprites as the sequencer's own strips."""

import json
from dataclasses import dataclass, replace
from pathlib import Path

import bpy

from ..bridge import result as results
from ..bridge.runner import Outcome, Task, notes_in
from ..model.errors import SpriteError
from ..sequencer import native, strips
from . import deliver
from .handles import Handle, scratch_folder


@dataclass(frozen=True)
class Plan:
    scene: Handle
    result: results.Result
    to_bake: list[int]
    """The places of the sprites that the core has to draw. With none, the job needs no core."""
    losses: list[str]


def plan(scene: bpy.types.Scene) -> Plan:
    native.shown_strip(scene)
    result = deliver.as_edited(scene, native.stage_of(scene))
    if len(result.sprites) > strips.MOST_CHANNELS:
        raise SpriteError(f"The sequencer has {strips.MOST_CHANNELS} channels. Hide or merge some of the sprites.")
    to_bake = [place for place in range(len(result.sprites)) if native.needs_baking(result, place)]
    return Plan(Handle.of(scene), result, to_bake, deliver.left_out(scene, "Image strips"))


def make(plan: Plan, folder: Path) -> Task:
    """Strips cannot be packed, so their files go in `folder`."""
    results.check_unused(folder)
    result, baked, notes = plan.result, {}, []
    if plan.to_bake:
        # Only the scene's own first background continues beyond its edge, and not the first of these.
        chosen = [
            replace(result.sprites[k], is_background=result.sprites[k].is_background and k == 0) for k in plan.to_bake
        ]
        with scratch_folder() as scratch:
            results.write(replace(result, sprites=chosen), scratch / "result")
            notes = notes_in(
                (yield ["export", "--format=png", f"--output={folder / 'baked'}", str(scratch / "result")])
            )
        entries = json.loads((folder / "baked" / "sprites.json").read_bytes())["sprites"]
        for place, entry in zip(plan.to_bake, entries, strict=True):
            baked[place] = sorted((folder / "baked" / entry["folder"]).glob("*.png"))
    meta = native.build(plan.scene.get(), result, baked, folder)
    return Outcome(f"Made {meta.name}. Select it and press Tab to open it.", [*plan.losses, *notes])
