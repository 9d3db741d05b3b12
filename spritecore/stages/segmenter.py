"""SAM 2.1, for sprites that neither motion nor colour can separate. It is loaded on first use, and only from disk."""

from functools import cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch

from spritecore.model.errors import SpriteError
from spritecore.stages.masks import Rectangle

FILES = ["config.json", "*.safetensors"]
SIDE = 512
"""The model's input. It is given one sprite and its surroundings, for which a quarter of its usual pixels is plenty."""
MEAN, DEVIATION = np.float32([0.485, 0.456, 0.406]), np.float32([0.229, 0.224, 0.225])


def fetch(name: str) -> None:
    """Download a model. Nothing else in the package goes online."""
    from huggingface_hub import snapshot_download

    if not Path(name).is_dir():
        try:
            snapshot_download(name, allow_patterns=FILES)
        except (OSError, ValueError) as error:
            raise SpriteError(f"Could not download the model {name}: {str(error).splitlines()[0]}") from error


def is_available(name: str) -> bool:
    from huggingface_hub import try_to_load_from_cache

    if Path(name).is_dir():
        return (Path(name) / "config.json").is_file()
    try:
        return isinstance(try_to_load_from_cache(name, "model.safetensors"), str)
    except ValueError:  # Neither a folder nor a model's name.
        return False


@cache
def _load(name: str, device: torch.device) -> Any:
    from transformers import Sam2Config, Sam2Model
    from transformers.utils import logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()
    config = Sam2Config.from_pretrained(name, local_files_only=True)
    config.prompt_encoder_config.image_size = SIDE
    config.vision_config.backbone_feature_sizes = [[SIDE // step] * 2 for step in (4, 8, 16)]
    return Sam2Model.from_pretrained(name, config=config, local_files_only=True).to(device).eval()


def segment(name: str, image: np.ndarray, box: Rectangle, device: torch.device) -> np.ndarray:
    """(3, h, w) masks of what the box may hold, likeliest first, in a (h, w, 3) image of 0..1."""
    height, width = image.shape[:2]
    pixels = (cv2.resize(image, (SIDE, SIDE), interpolation=cv2.INTER_CUBIC) - MEAN) / DEVIATION
    prompt = torch.tensor([[np.float32(box) * SIDE / np.float32([width, height] * 2)]][0][0], device=device)
    output = _load(name, device)(
        pixel_values=torch.as_tensor(pixels, device=device).permute(2, 0, 1)[None],
        input_boxes=prompt[None, None],
        multimask_output=True,
    )
    logits = output.pred_masks[0, 0][output.iou_scores[0, 0].argsort(descending=True)].float().cpu().numpy()
    return np.stack([cv2.resize(plane, (width, height), interpolation=cv2.INTER_LINEAR) > 0 for plane in logits])
