"""SAM 2.1, for sprites that neither motion nor colour can separate. It is loaded on first use, and only from disk."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch

from spritecore.model.errors import SpriteError
from spritecore.model.settings import DEFAULT_SEGMENTER
from spritecore.solver.imaging.masks import Rectangle
from spritecore.solver.state.frames import to_planes

FILES = ["config.json", "*.safetensors"]
SIDE = 512
"""The model's input. It is given one sprite and its surroundings, for which a quarter of its usual pixels is plenty."""
MEAN, DEVIATION = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32)
"""ImageNet's, by which the model's input is normalised."""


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


def check_model(name: str | None) -> None:
    """A job goes on without the default model, but not without one that the user asked for."""
    if name not in (None, DEFAULT_SEGMENTER) and not is_available(str(name)):
        raise SpriteError(
            f"The model {name} is not on this machine. "
            f"Name its folder, or run `spritecore fetch-model --segmenter {name}`."
        )


@cache
def _load(name: str, device: torch.device) -> Any:
    from transformers import Sam2Config, Sam2Model
    from transformers.utils import logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()
    config: Any = Sam2Config.from_pretrained(name, local_files_only=True)
    config.prompt_encoder_config.image_size = SIDE
    config.vision_config.backbone_feature_sizes = [[SIDE // step] * 2 for step in (4, 8, 16)]
    return Sam2Model.from_pretrained(name, config=config, local_files_only=True).to(device).eval()


@dataclass
class Segmenter:
    name: str | None
    device: torch.device
    missed: bool = False
    """Whether a sprite needed the model, and it was not there."""

    @torch.inference_mode()
    def segment(self, image: np.ndarray, box: Rectangle) -> np.ndarray | None:
        """(3, h, w) masks of what the box may hold in a (h, w, 3) image, likeliest first; None with no model."""
        if self.name is None or not is_available(self.name):
            self.missed = True
            return None
        height, width = image.shape[:2]
        pixels = (cv2.resize(image, (SIDE, SIDE), interpolation=cv2.INTER_CUBIC) - MEAN) / DEVIATION
        prompt = np.array([[box]], np.float32) * SIDE / np.array([width, height] * 2, np.float32)
        output = _load(self.name, self.device)(
            pixel_values=to_planes(pixels, self.device)[None],
            input_boxes=torch.as_tensor(prompt, device=self.device),
            multimask_output=True,
        )
        logits = output.pred_masks[0, 0][output.iou_scores[0, 0].argsort(descending=True)].float().cpu().numpy()
        return np.stack([cv2.resize(plane, (width, height), interpolation=cv2.INTER_LINEAR) > 0 for plane in logits])
