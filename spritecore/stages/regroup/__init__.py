"""Split a sprite into parts that keep its motion, and merge sprites that move together."""

from spritecore.stages.regroup.merging import merge
from spritecore.stages.regroup.splitting import split

__all__ = ["merge", "split"]
