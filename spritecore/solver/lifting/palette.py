"""A sprite's main colours, and whether a pixel could be one of them laid over a backdrop."""

import numpy as np

from spritecore.solver.imaging.masks import subsample

MOST_COLOURS, MOST_TEXELS = 8, 4000
SAME_COLOUR = 30
"""Levels. Texels this close to a colour of the palette need no other."""
RARE = 0.02
"""A colour with a smaller share of the texture is left out."""
SOLID = 0.7
"""Colours are read from the texels with this share of the greatest alpha."""
MISS, MISS_SHARE = 12, 0.15
"""A mixture matches a pixel within this many levels, plus this share of the pixel's distance from the backdrop."""


def palette_of(texture: np.ndarray) -> np.ndarray:
    """(k, 3) levels, the commonest first, of an (h, w, 4) straight texture."""
    texels = subsample(texture[texture[..., 3] >= SOLID * texture[..., 3].max()][:, :3], MOST_TEXELS).astype(np.float32)
    candidates = subsample(texels, MOST_TEXELS // 20)
    near = np.linalg.norm(candidates[:, None] - texels, axis=2) < SAME_COLOUR
    colours: list[np.ndarray] = []
    while len(colours) < MOST_COLOURS and near.sum(1).max() > RARE * len(texels) * bool(colours):
        members = near[near.sum(1).argmax()].copy()
        colours.append(np.median(texels[members], 0))
        near[:, members] = False
    return np.array(colours)


def mixtures(look: np.ndarray, behind: np.ndarray, colours: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The alpha with which each colour comes nearest to each of (n, 3) pixels, and how far it misses: both (n, k).

    `colours` are (k, 3), or (n, k, 3) if each pixel has its own. A miss under 1 is a match.
    """
    change, toward = look - behind, colours - behind[:, None]
    along, span = np.einsum("nkc,nc->nk", toward, change), np.einsum("nkc,nkc->nk", toward, toward)
    alpha, size = (along / (span + 1)).clip(0, 1), np.einsum("nc,nc->n", change, change)[:, None]
    miss = np.sqrt((size - 2 * alpha * along + alpha**2 * span).clip(min=0))
    return alpha, miss / (MISS + MISS_SHARE * np.sqrt(size))
