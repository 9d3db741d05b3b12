"""A mask of each boxed sprite on every frame. SAM 2.1's video model stands in for the paper's TAM."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from spritecore.bench.scenes import paper_size
from spritecore.device import choose_device
from spritecore.model.boxes import Box
from spritecore.model.clip import Clip
from spritecore.model.errors import SpriteError
from spritecore.model.settings import Progress, Settings
from spritecore.solver.proposals.segmenter import DEVIATION, MEAN, SIDE, is_available

BOX_CORNER_LABELS = (2, 3)
MOST_FRAMES, MOST_SPRITES = 150, 7
"""Every step holds every frame of every layer, and the search tries every order."""


@dataclass(frozen=True)
class Segmented:
    clip: Clip
    boxes: list[Box]
    """One for each sprite."""
    frames: Tensor
    """(frames, 3, h, w) 0..1, at the paper's size."""
    masks: Tensor
    """(sprites, frames, h, w) bool."""


def segment(clip: Clip, boxes: Sequence[Box], settings: Settings, progress: Progress) -> Segmented:
    prompts = list({box.name or position: box for position, box in enumerate(boxes)}.values())
    if not 1 <= len(prompts) <= MOST_SPRITES or clip.frame_count > MOST_FRAMES or clip.has_alpha:
        raise SpriteError(
            f"The paper's solver takes an opaque clip of up to {MOST_FRAMES} frames, with boxes for 1 to "
            f"{MOST_SPRITES} sprites; this has {clip.frame_count} frames and {len(prompts)} boxed."
        )
    device = choose_device(settings.device)
    progress.device(device.type)
    size = paper_size(clip.width, clip.height)
    small = [cv2.resize(frame, size, interpolation=cv2.INTER_AREA) for frame in clip.read(range(clip.frame_count))]
    frames = torch.tensor(np.array(small), device=device).permute(0, 3, 1, 2).contiguous() / 255
    model = _video_model(settings.segmenter).to(device)
    return Segmented(clip, prompts, frames, _propagate(model, frames, prompts, (clip.width, clip.height), progress))


@cache
def _video_model(name: str | None) -> Any:
    if name is None or not is_available(name):
        raise SpriteError(
            "The paper's solver needs SAM 2.1. Run `spritecore fetch-model`, or name it with --segmenter."
        )
    from transformers import Sam2VideoConfig, Sam2VideoModel
    from transformers.utils import logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()
    # Half the side that SAM was trained at is still over twice the frames', and memory attention costs side**4.
    config: Any = Sam2VideoConfig.from_pretrained(name, local_files_only=True)
    config.image_size = config.prompt_encoder_config.image_size = SIDE
    config.vision_config.backbone_feature_sizes = [[SIDE // stride] * 2 for stride in (4, 8, 16)]
    config.memory_attention_rope_feat_sizes = [SIDE // 16] * 2
    return Sam2VideoModel.from_pretrained(name, config=config, local_files_only=True).eval()


@torch.no_grad()
def _propagate(model: Any, frames: Tensor, boxes: list[Box], size: tuple[int, int], progress: Progress) -> Tensor:
    """Each sprite on its own, forwards and backwards from its box's frame. They share each frame's encoding."""
    from transformers import Sam2VideoInferenceSession

    mean, deviation = frames.new_tensor(np.array([MEAN, DEVIATION]))[..., None, None]
    video = (functional.interpolate(frames, (SIDE, SIDE), mode="bilinear") - mean) / deviation
    session = Sam2VideoInferenceSession(
        video,
        dtype=video.dtype,
        inference_device=frames.device,
        inference_state_device=frames.device,
        max_vision_features_cache_size=len(frames),
    )
    masks = frames.new_zeros(len(boxes), len(frames), *frames.shape[2:], dtype=torch.bool)
    for sprite_masks, box in zip(masks, boxes, strict=True):
        corners = torch.tensor(box.box).view(1, 1, 2, 2) / torch.tensor(size) * SIDE
        prompt = {"point_coords": corners, "point_labels": torch.tensor([[BOX_CORNER_LABELS]])}
        session.reset_tracking_data()
        session.add_point_inputs(session.obj_id_to_idx(0), box.frame, prompt)
        session.obj_with_new_inputs = [0]
        for frame in (*range(box.frame, len(frames)), *range(box.frame - 1, -1, -1)):
            progress.advance("Following the boxes", 0)
            logits = model(session, frame_idx=frame, reverse=frame < box.frame).pred_masks
            sprite_masks[frame] = functional.interpolate(logits, frames.shape[2:], mode="bilinear")[0, 0] > 0
    return masks
