"""Solve several layers at once, each against the others as they were. Much of that work runs on one core."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import accumulate

import torch

from spritecore.device import threads_sharing
from spritecore.solver.state.layer import Layer
from spritecore.solver.state.stack import Stack

MOST_TEXELS = 5_000_000
"""The textures that are solved at one time have at most this many texels, which bounds the memory."""


def solve_each(stack: Stack, indices: Sequence[int], solve: Callable[[Stack, int], Stack]) -> Stack:
    """The stack with each of these layers as `solve` leaves it. The number of threads does not change the result."""
    texels = {index: stack.layers[index].art.texture[0].numel() for index in indices}
    largest_first = sorted(indices, key=lambda index: -texels[index])
    fitting = sum(total <= MOST_TEXELS for total in accumulate(texels[index] for index in largest_first))
    # Apple's backend takes calls from one thread only.
    threads = 1 if stack.footage.device.type == "mps" else min(torch.get_num_threads(), fitting)

    @torch.inference_mode()
    def solved(index: int) -> tuple[int, Layer]:
        return index, solve(stack, index).layers[index]

    with ThreadPoolExecutor(max(threads, 1), initializer=threads_sharing.set, initargs=(threads,)) as pool:
        layers = dict((pool.map if threads > 1 else map)(solved, largest_first))
    return replace(stack, layers=tuple(layers.get(index, layer) for index, layer in enumerate(stack.layers)))
