"""A decomposed clip: sprites from back to front, each with content, motion and effects, and the groups they are in."""

from dataclasses import dataclass, field, replace
from itertools import count

import numpy as np

from .boxes import Box
from .content import Picture, TouchUp, Video
from .curves import Curve
from .effects import Effects
from .errors import SpriteError
from .motion import Motion, Track
from .source import SourceFacts

USUAL_SHUTTER = Curve(180.0)


@dataclass(frozen=True)
class Sprite:
    name: str
    textures: list[Picture]
    """(h, w, 4) uint8 straight sRGB, all of one size. Only a flexible sprite has several. A video has a poster."""
    motion: Motion
    texture_index: np.ndarray | None = None
    """For a flexible sprite, the (frames,) index into `textures`."""
    track: Track | None = None
    invented: Picture | None = None
    """(h, w) bool: texels that no frame shows, and that were filled in."""
    confidence: float = 1.0
    doubtful_frames: tuple[int, ...] = ()
    boxes: tuple[Box, ...] = ()
    shot: int = 0
    is_background: bool = False
    """True for each shot's backdrop."""
    id: str = ""
    """Stays the same through renaming and reordering. A sprite that has none gets one when it is saved."""
    parent: str | None = None
    """The id of its group."""
    effects: Effects = field(default_factory=Effects)
    video: Video | None = None
    touch_ups: tuple[TouchUp, ...] = ()

    @property
    def content(self) -> str:
        return "video" if self.video else "picture" if self.texture_index is None else "pictures"

    @property
    def size(self) -> tuple[int, int]:
        """The width and height of its texture."""
        return self.textures[0].shape[1], self.textures[0].shape[0]

    def texture_at(self, frame: float) -> Picture:
        if self.texture_index is None:
            return self.textures[0]
        return self.textures[self.texture_index[int(np.clip(frame, 0, len(self.texture_index) - 1))]]


@dataclass(frozen=True)
class Group:
    """A parent. It draws nothing and has no place in the order: its motion and effects pass to each thing in it."""

    name: str
    id: str
    motion: Motion = field(default_factory=Motion.of)
    effects: Effects = field(default_factory=Effects)
    parent: str | None = None


@dataclass(frozen=True)
class Scene:
    width: int
    height: int
    fps: float
    frame_count: int
    sprites: list[Sprite]
    """From back to front. If the first is a background, its edge texels continue beyond its texture."""
    source: str | None = None
    """The clip's path."""
    first_frame: int = 0
    """The source frame that the scene's frame 0 shows."""
    shot_starts: tuple[int, ...] = (0,)
    notes: list[str] = field(default_factory=list)
    """What the user should know about this result, one sentence each."""
    groups: list[Group] = field(default_factory=list)
    shutter: Curve = USUAL_SHUTTER
    """The shutter angle in degrees, centred on the frame, for whatever has motion blur."""
    source_facts: SourceFacts = field(default_factory=SourceFacts)
    job: str = ""
    """A digest of the boxes and settings that it was solved with."""
    sound_speed: float = 1.0
    """How fast the source's sound plays, once the scene has been retimed."""
    sound_delay: float = 0.0
    """The second of the scene at which the sound of `first_frame` is heard."""

    def ancestors(self, child: Sprite | Group) -> list[Group]:
        """Its group, that group's group, and so on."""
        groups, found = {group.id: group for group in self.groups}, list[Group]()
        while (parent := (found[-1] if found else child).parent) is not None:
            if parent not in groups:
                raise SpriteError(f"{child.name!r} is in the group {parent!r}, which the scene does not have.")
            if len(found) == len(groups):
                raise SpriteError(f"The group {groups[parent].name!r} is inside itself. Give it another parent.")
            found.append(groups[parent])
        return found

    def check_parents(self) -> None:
        if len({group.id for group in self.groups} - {""}) < len(self.groups):
            raise SpriteError("Each group needs an id of its own.")
        for child in self.groups + self.sprites:
            self.ancestors(child)

    def with_ids(self) -> "Scene":
        """With an id for each sprite that has none, or that is a copy of an earlier one."""
        taken = {each.id for each in self.sprites} | {group.id for group in self.groups}
        free = (name for number in count() if (name := f"s{number}") not in taken)
        sprites, seen = [], {"", *(group.id for group in self.groups)}
        for sprite in self.sprites:
            sprites.append(replace(sprite, id=next(free)) if sprite.id in seen else sprite)
            seen.add(sprite.id)
        return replace(self, sprites=sprites)
