"""Shader nodes written as arithmetic."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import bpy

from . import animation
from .animation import Channel

COLUMN, ROW = 220, 180


@dataclass(frozen=True)
class Term:
    """A node's output. Arithmetic on it adds Math nodes."""

    graph: "Graph"
    socket: bpy.types.NodeSocket

    def __add__(self, other: "Number") -> "Term":
        return self if other == 0 else self.graph.math("ADD", self, other)

    def __sub__(self, other: "Number") -> "Term":
        return self.graph.math("SUBTRACT", self, other)

    def __rsub__(self, other: float) -> "Term":
        return self.graph.math("SUBTRACT", other, self)

    def __mul__(self, other: "Number") -> "Term":
        return self if other == 1 else self.graph.math("MULTIPLY", self, other)

    def __truediv__(self, other: "Number") -> "Term":
        return self.graph.math("DIVIDE", self, other)

    def __rtruediv__(self, other: float) -> "Term":
        return self.graph.math("DIVIDE", other, self)

    __radd__, __rmul__ = __add__, __mul__


Number = Term | float


class Graph:
    def __init__(self, tree: bpy.types.NodeTree) -> None:
        self.tree = tree
        self._columns: dict[Any, int] = {}
        self._heights: dict[int, int] = {}
        tree.nodes.clear()

    def node(self, kind: str, *inputs: Any, **settings: Any) -> Any:
        """A node whose inputs, in order, are linked to terms or set to values."""
        node = self.tree.nodes.new(f"ShaderNode{kind}")
        for name, setting in settings.items():
            setattr(node, name, setting)
        for socket, given in zip(node.inputs, inputs, strict=False):
            if isinstance(given, Term):
                self.tree.links.new(given.socket, socket)
            elif given is not None:
                socket.default_value = given
        sources = (self._columns[given.socket.node] for given in inputs if isinstance(given, Term))
        column = self._columns[node] = max(sources, default=-1) + 1
        self._heights[column] = self._heights.get(column, 0) + 1
        node.location = COLUMN * column, -ROW * self._heights[column]
        return node

    def output(self, node: Any, which: int | str = 0) -> Term:
        return Term(self, node.outputs[which])

    def add(self, kind: str, *inputs: Any, **settings: Any) -> Term:
        return self.output(self.node(kind, *inputs, **settings))

    def math(self, operation: str, *inputs: Any, **settings: Any) -> Term:
        return self.add("Math", *inputs, operation=operation, **settings)

    def vector(self, operation: str, *inputs: Any) -> Term:
        node = self.node("VectorMath", *inputs, operation=operation)
        return self.output(node, int(operation in ("LENGTH", "DOT_PRODUCT")))

    def ramp(self, value: Number, gain: Number, offset: Number) -> Term:
        """Times the gain, plus the offset, and held within 0..1."""
        return self.math("MULTIPLY_ADD", value, gain, offset, use_clamp=True)

    def within(self, value: Number, low: Number, high: Number) -> Term:
        return self.add("Clamp", value, low, high)

    def mix(self, share: Number, first: Any, second: Any) -> Term:
        """Where the share is a driven 0 or 1, Cycles leaves out the other side, and does not load its images."""
        return self.add("MixRGB", share, first, second)

    def split(self, vector: Term) -> tuple[Term, Term]:
        node = self.node("SeparateXYZ", vector)
        return self.output(node, 0), self.output(node, 1)

    def join(self, *parts: Number) -> Term:
        return self.add("CombineXYZ", *parts)

    def of_object(self, name: str) -> Term:
        """A custom property of the object that is being drawn."""
        return self.output(self.node("Attribute", attribute_type="OBJECT", attribute_name=name), 2)

    def driven(self, expression: str, *channels: Channel) -> Term:
        """A value that follows these channels of any objects, which the expression calls a, b, c..."""
        value = self.add("Value", label=channels[0].path.strip('["]'))
        animation.drive(value.socket, "default_value", expression, channels)
        return value

    def listed(self, values: Sequence[float], chooser: Channel) -> Number:
        """The value that the channel picks, counting from 1. The driver's F-curve is the table."""
        if min(values) == max(values):
            return float(values[0])
        value = self.add("Value")
        points = animation.drive(value.socket, "default_value", "a", [chooser]).keyframe_points
        points.add(len(values))
        points.foreach_set("co", [number for place, each in enumerate(values) for number in (place + 0.5, each)])
        points.foreach_set("interpolation", [0] * len(values))  # constant
        points.handles_recalc()
        return value
