"""What a sprite shows, sharp or blurred, as shader nodes: a picture, pictures, a text, a video and touch-ups."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from string import ascii_lowercase
from typing import Any

import bpy
import numpy as np

from ..model import affine
from . import animation, blur_levels, lettering, materials, textures, touch_ups, videos
from .axes import Stage
from .graph import Graph, Number, Term
from .looks import Look
from .stored import BLUR

MADE_FROM = "blur_levels_of"
"""A custom property of an image of blur levels, by which a material that is built again finds it."""
VIDEO_TAPS = 16
GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))


@dataclass(frozen=True)
class Paint:
    colour: Term
    """Straight."""
    alpha: Term


class Content:
    def __init__(self, graph: Graph, look: Look) -> None:
        self.graph, self.look, self.sprite = graph, look, look.sprite
        self.extend = materials.extends(look.sprite)
        self.variance: Term | None = None
        """Of the blur, in pixels at a scale of 1."""
        if look.blurred:
            self.blur = graph.driven(total_blur(look), *blur_channels(look))
            axes = (
                graph.add("VectorTransform", axis, convert_from="OBJECT", convert_to="WORLD")
                for axis in ((1, 0, 0), (0, 1, 0))
            )
            self.variance = self.blur * self.blur / graph.vector("LENGTH", graph.vector("CROSS_PRODUCT", *axes))

    def text(self) -> Term:
        """Its coverage. While it is blurred, a plane with its picture stands in for the letters."""
        graph, sharp = self.graph, materials.rim_coverage(self.graph)
        if not self.variance:
            return sharp
        zoom = animation.largest_scale(self.sprite, Stage.as_edited(self.sprite.users_scene[0]).frames)
        picture, layout = lettering.rasterise(self.sprite, zoom)
        image = textures.pack(f"{self.sprite.name} letters", [textures.encode(picture)])
        (left, top), (right, bottom) = layout.to_local([(0, 0), layout.size]).tolist()
        x, y = graph.split(graph.output(graph.node("TexCoord"), "Object"))
        place = (x - left) / (right - left), (y - bottom) / (top - bottom)
        letters = self._paint(graph.node("TexImage", graph.join(*place), image=image, extension="CLIP"))
        point = place[0] * layout.size[0], place[1] * layout.size[1]
        blurred = self._blurred(letters, image, point, layout.size, (0, 0), math.prod(layout.texel))
        return graph.mix(graph.math("GREATER_THAN", self.blur, lettering.LEAST_BLUR), sharp, blurred.alpha)

    def picture(self) -> Paint:
        graph, image, layout = self.graph, materials.image_of(self.sprite), self.look.layout
        area = abs(math.prod(layout.texel))
        if self.look.movie:
            materials.add_texture(graph, image, None, self.extend)  # the poster, which gives the plane its layout
            return self._video(layout.size, area)
        tile: tuple[Number, Number] = 0, 0
        if image.source == "TILED":
            tile = materials.tile_of(graph, graph.math("ROUND", graph.of_object(animation.PICTURE)))
            point = self._point(layout.size)
            sharp = self._tile(
                lambda at: materials.add_texture(graph, image, at, self.extend), point, layout.size, tile
            )
        else:
            sharp = self._paint(materials.add_texture(graph, image, None, self.extend))
        if not self.variance:
            return sharp
        return self._blurred(sharp, image, self._point(layout.size), layout.size, tile, area)

    def touched_up(self, paint: Paint, opacity: Term) -> tuple[Paint, Term]:
        """The paint and the sprite's own opacity, with a touch-up's on the frames that have one."""
        graph, layout, placings = self.graph, self.look.layout, touch_ups.placings(self.sprite)
        chooser = animation.custom(self.sprite, animation.TOUCH_UP)

        def listed(values: Any) -> Number:
            return graph.listed(np.asarray(values, float).tolist(), chooser)

        sizes, matrices = np.array([each.size for each in placings]), np.array([each.matrix for each in placings])
        # From the plane's UV to a touch-up's texels. Both count from the bottom left, and the matrices from the top.
        from_uv = np.array([[layout.size[0], 0, 0], [0, -layout.size[1], layout.size[1]]])
        lookups = affine.chain(affine.invert(matrices), from_uv) * [[1], [-1]]
        lookups[:, 1, 2] += sizes[:, 1]
        u, v = graph.split(graph.add("UVMap"))
        x, y = (u * listed(row[0]) + v * listed(row[1]) + listed(row[2]) for row in lookups.transpose(1, 2, 0))
        size, full = (listed(sizes[:, 0]), listed(sizes[:, 1])), listed([each.opacity for each in placings])
        area = listed(np.abs(np.linalg.det(matrices[..., :2]) * math.prod(layout.texel))) if self.variance else 1
        first = 1
        for image in self.look.touch_ups:
            last = first + len(image.tiles) - 1
            tile = materials.tile_of(graph, graph.driven(f"clamp(round(a), {first}, {last}) - {first}", chooser))

            def add_node(at: Term, image: bpy.types.Image = image) -> Any:
                return graph.node("TexImage", at, image=image, extension="EXTEND")

            own = self._tile(add_node, (x, y), size, tile)
            own = self._blurred(own, image, (x, y), size, tile, area) if self.variance else own
            paint = self._either(graph.driven(f"{first} <= round(a) <= {last}", chooser), paint, own)
            first = last + 1
        is_shown = graph.driven(f"1 <= round(a) < {first}", chooser)
        return paint, graph.mix(is_shown, opacity, graph.math("DIVIDE", opacity, full, use_clamp=True))

    def _paint(self, node: Any) -> Paint:
        return Paint(self.graph.output(node, "Color"), self.graph.output(node, "Alpha"))

    def _either(self, is_second: Term, first: Paint, second: Paint) -> Paint:
        mix = self.graph.mix
        return Paint(mix(is_second, first.colour, second.colour), mix(is_second, first.alpha, second.alpha))

    def _point(self, size: tuple[int, int], place: Term | None = None) -> tuple[Term, Term]:
        """In the texture's texels, from its bottom left."""
        u, v = self.graph.split(place or self.graph.add("UVMap"))
        return u * size[0], v * size[1]

    def _tile(
        self,
        add_node: Callable[[Term], Any],
        point: tuple[Term, Term],
        size: tuple[Number, Number],
        tile: tuple[Number, Number],
    ) -> Paint:
        """Beyond a tile lies the next picture, so the lookup stays within it."""
        graph, axes = self.graph, list(zip(point, size, tile, strict=True))
        paint = self._paint(
            add_node(graph.join(*(graph.within(at, 0.5, side - 0.5) / side + corner for at, side, corner in axes)))
        )
        return self._edged(paint, point, size)

    def _edged(self, paint: Paint, point: tuple[Term, Term], size: tuple[Number, Number]) -> Paint:
        """Faded out over the picture's outermost texels, unless its edge continues."""
        if self.extend:
            return paint
        inside = (self.graph.math("MINIMUM", at, side - at) for at, side in zip(point, size, strict=True))
        across, up = (self.graph.ramp(each, 1, 0.5) for each in inside)
        return Paint(paint.colour, paint.alpha * across * up)

    def _blurred(
        self,
        sharp: Paint,
        image: bpy.types.Image,
        point: tuple[Term, Term],
        size: tuple[Number, Number],
        tile: tuple[Number, Number],
        texel_area: Number,
    ) -> Paint:
        assert self.variance
        found = blur_levels.look_up(self.graph, self._levels(image), point, size, tile, self.variance / texel_area)
        parts = [(self._paint(node), share) for node, share in found]
        blurred = self._average([*parts, (sharp, 1 - parts[0][1] - parts[1][1])])
        return self._either(self.graph.math("GREATER_THAN", self.blur, 0), sharp, blurred)

    def _levels(self, image: bpy.types.Image) -> bpy.types.Image:
        """They take a while to make, so those of the sprite's present material are used again."""
        source = f"{textures.digest(image)} {self.extend}"
        present = (getattr(node, "image", None) for node in self.sprite.active_material.node_tree.nodes)
        levels = next((each for each in present if each and each.get(MADE_FROM) == source), None)
        levels = levels or blur_levels.pack(f"{image.name} blurred", image, self.extend)
        levels[MADE_FROM] = source
        return levels

    def _average(self, parts: Sequence[tuple[Paint, Number]]) -> Paint:
        """Of premultiplied values, by shares that add up to 1."""
        graph = self.graph
        colour: Any = (0, 0, 0)
        alpha: Any = 0
        for paint, share in parts:
            weight = paint.alpha * share
            colour, alpha = graph.vector("MULTIPLY_ADD", paint.colour, weight, colour), weight + alpha
        return Paint(graph.vector("DIVIDE", colour, alpha), alpha)

    def _video(self, size: tuple[int, int], texel_area: float) -> Paint:
        """A movie has no blur levels. It is read along a spiral that each sample turns at random."""
        graph, place = self.graph, self.graph.add("UVMap")
        sharp = self._movie_at(place, size)
        if not self.variance:
            return sharp
        spread = graph.math("SQRT", self.variance / texel_area)
        angle = graph.add("TexWhiteNoise", place) * math.tau
        cos, sin = (graph.math(name, angle) * spread for name in ("COSINE", "SINE"))
        along, across = graph.join(cos / size[0], sin / size[1]), graph.join(sin / -size[0], cos / size[1])
        radii = np.sqrt(-np.log(1 - (np.arange(VIDEO_TAPS) + 0.5) / VIDEO_TAPS))
        taps = radii * np.sqrt(2 / np.mean(radii**2)) * np.exp(1j * GOLDEN_ANGLE * np.arange(VIDEO_TAPS))
        parts = []
        for tap in taps.tolist():
            moved = graph.vector("MULTIPLY_ADD", along, [tap.real] * 3, place)
            moved = graph.vector("MULTIPLY_ADD", across, [tap.imag] * 3, moved)
            parts.append((self._movie_at(moved, size), 1 / VIDEO_TAPS))
        return self._either(graph.math("GREATER_THAN", self.blur, 0), sharp, self._average(parts))

    def _movie_at(self, place: Term, size: tuple[int, int]) -> Paint:
        node = self.graph.node("TexImage", place, image=self.look.movie, extension="EXTEND")
        # A loop of one frame stays on the movie's first, so the offset alone says which one shows.
        user = node.image_user
        user.frame_duration, user.use_cyclic, user.use_auto_refresh = 1, True, True
        chooser = animation.custom(self.sprite, animation.VIDEO_FRAME)
        animation.drive(user, "frame_offset", f"max(floor(a + {videos.EARLY}), 0)", [chooser])
        self.graph.tree.nodes.active = node  # the one that the solid view shows
        return self._paint(node) if self.extend else self._edged(self._paint(node), self._point(size, place), size)


def blur_channels(look: Look) -> list[animation.Channel]:
    return [animation.custom(owner, BLUR) for owner in look.blurred]


def total_blur(look: Look) -> str:
    """A driver's expression of the `blur_channels`."""
    return f"sqrt({' + '.join(f'pow(max({name}, 0), 2)' for name in ascii_lowercase[: len(look.blurred)])})"
