"""The hidden states of networks that `transformers` can load. Only safetensors are read, and no code."""

import copy
import math
from functools import lru_cache
from typing import Any

import cv2
import numpy as np
import torch
import transformers
from transformers import AutoFeatureExtractor, AutoModel, ImageProcessingMixin

from ...base.arrays import Array
from ...base.errors import AvfuseError
from ..media.sound import resample

# Whisper has positions for no more, and attention's cost grows with the square.
SECONDS_AT_ONCE = 30
SHORTEST_SECONDS = 0.1
PICTURES_AT_ONCE = 32


def of_sound(name: str, revision: str | None, layer: int, samples: Array, rate: int) -> tuple[Array, Array]:
    """The times (frames,), and the states (frames, columns). The clip is not padded to a fixed length."""
    network, prepare = _load(name, revision, for_sound=True)
    own_rate = prepare.sampling_rate
    samples = resample(np.ascontiguousarray(samples, np.float32), rate, own_rate)
    # A standard level, as for the MFCCs.
    samples = 0.05 * (samples - samples.mean()) / (samples.std() + 1e-9)
    samples = np.pad(samples, (0, max(0, round(SHORTEST_SECONDS * own_rate) - len(samples))))
    times, states, start = [], [], 0
    for piece in np.array_split(samples, math.ceil(len(samples) / (SECONDS_AT_ONCE * own_rate))):
        inputs = prepare(piece, sampling_rate=own_rate, padding="longest", return_tensors="pt")
        states.append(_layer(name, _encode(network, inputs[prepare.model_input_names[0]]), layer)[0].numpy())
        count = len(states[-1])
        times.append((start + (np.arange(count) + 0.5) * len(piece) / count) / own_rate)
        start += len(piece)
    return np.concatenate(times), np.vstack(states)


def of_pictures(name: str, revision: str | None, layer: int, images: Array, size: int | None) -> Array:
    """(pictures, columns): the states of grey uint8 images, as their mean over the picture."""
    network, settings = _load(name, revision, for_sound=False)
    side = size or getattr(network.config, "image_size", 224)
    side = min(side, 224) if size is None else side
    mean, deviation = (np.reshape(settings.get(key, 0.5), (-1, 1, 1)) for key in ("image_mean", "image_std"))
    options = {"interpolate_pos_encoding": True} if network.config.model_type == "vit" else {}
    rows = []
    for some in np.array_split(images, math.ceil(len(images) / PICTURES_AT_ONCE)):
        grey = (
            np.array([cv2.resize(image, (side, side), interpolation=cv2.INTER_CUBIC) for image in some]) / 255
        )
        pixels = torch.from_numpy(((grey[:, None].repeat(3, axis=1) - mean) / deviation).astype(np.float32))
        with torch.inference_mode():
            states = _layer(name, network(pixels, output_hidden_states=True, **options).hidden_states, layer)
        # A transformer gives (pictures, patches, columns), and a convolution (pictures, columns, y, x).
        rows.append((states.mean(dim=1) if states.ndim == 3 else states.mean(dim=(2, 3))).numpy())
    return np.vstack(rows)


def _encode(network: Any, inputs: Any) -> Any:
    if network.config.model_type == "whisper":
        # Its encoder takes as many frames as it has positions.
        count, positions = (inputs.shape[-1] + 1) // 2, network.all_positions
        inputs = torch.nn.functional.pad(inputs, (0, inputs.shape[-1] % 2), mode="replicate")
        network.config.max_source_positions = count
        network.embed_positions = torch.nn.Embedding.from_pretrained(positions[:count])
    with torch.inference_mode():
        return network(inputs, output_hidden_states=True).hidden_states


def _layer(name: str, states: Any, layer: int) -> Any:
    if not -len(states) <= layer < len(states):
        raise AvfuseError(f"{name}: it has no layer {layer}.\nGive one from 0 to {len(states) - 1}.")
    return states[layer]


@lru_cache(2)
def _load(name: str, revision: str | None, for_sound: bool) -> tuple[Any, Any]:
    """The network, and what prepares its input."""
    torch.set_num_threads(1)
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    safe: dict[str, Any] = {"revision": revision, "trust_remote_code": False}
    try:
        network = AutoModel.from_pretrained(name, use_safetensors=True, **safe).float().eval()
        if for_sound == (network.main_input_name not in ("input_values", "input_features")):
            raise ValueError(f"it does not take {'sound' if for_sound else 'pictures'}")
        if not for_sound:
            return network, ImageProcessingMixin.get_image_processor_dict(name, revision=revision)[0]
        prepare = AutoFeatureExtractor.from_pretrained(name, **safe)
    except (OSError, ValueError) as error:
        raise AvfuseError(
            f"{name}: it cannot be loaded: {str(error).splitlines()[0].rstrip('.')}.\n"
            "Name a model of the hub or a folder, with safetensors and no code of its own."
        ) from None
    if network.config.model_type == "whisper":
        network = network.encoder
        network.config, network.all_positions = copy.copy(network.config), network.embed_positions.weight.data
    return network, prepare
