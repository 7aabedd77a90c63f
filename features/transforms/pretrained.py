"""The hidden states of networks that `transformers` can load. Only safetensors are read, and no code.

A network is tried on test signals when it is loaded, and refused if its states are of no use as features.
"""

import copy
import inspect
import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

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
_SAFE: dict[str, Any] = {"trust_remote_code": False}


class Layer(NamedTuple):
    """Names the hidden states that are wanted.

    model: on the hub, or a folder. number: from 0, the input to the first layer, or from -1, the last.
    as_listed: the last is what the installed `transformers` lists, and not the network's output. Its versions
    differ in whether that has been through the final normalisation.
    """

    model: str
    revision: str | None = None
    number: int = -1
    as_listed: bool = False

    def of(self, output: Any) -> Any:
        """Pick these states from all that the network gives."""
        states = output.hidden_states
        if not -len(states) <= self.number < len(states):
            raise AvfuseError(
                f"{self.model}: it has no layer {self.number}.\nGive one from 0 to {len(states) - 1}."
            )
        is_output = self.number in (-1, len(states) - 1) and not self.as_listed
        return output.last_hidden_state if is_output else states[self.number]


def of_sound(layer: Layer, samples: Array, rate: int) -> tuple[Array, Array]:
    """Give the times (frames,) and states (frames, columns) of a clip, without padding it."""
    encode, own_rate = _sound_encoder(layer)
    samples = resample(np.ascontiguousarray(samples, np.float32), rate, own_rate)
    # A standard level, as for the MFCCs.
    samples = 0.05 * (samples - samples.mean()) / (samples.std() + 1e-9)
    samples = np.pad(samples, (0, max(0, round(SHORTEST_SECONDS * own_rate) - len(samples))))
    times, states, start = [], [], 0
    for piece in np.array_split(samples, math.ceil(len(samples) / (SECONDS_AT_ONCE * own_rate))):
        states.append(encode(piece))
        count = len(states[-1])
        times.append((start + (np.arange(count) + 0.5) * len(piece) / count) / own_rate)
        start += len(piece)
    return np.concatenate(times), np.vstack(states)


def of_pictures(layer: Layer, images: Array, size: int | None) -> Array:
    """Give the states (pictures, columns) of grey uint8 images, as their mean over the picture."""
    batches = np.array_split(images, math.ceil(len(images) / PICTURES_AT_ONCE))
    return np.vstack(list(map(_picture_encoder(layer, size), batches)))


@lru_cache(2)
def _sound_encoder(layer: Layer) -> tuple[Callable[[Array], Array], int]:
    """Give a function from samples to states (frames, columns), and the sampling rate that it takes."""

    def build() -> tuple[Callable[[Array], Array], int]:
        network = _load(layer)
        if network.main_input_name not in ("input_values", "input_features"):
            raise ValueError("it does not take sound")
        prepare = AutoFeatureExtractor.from_pretrained(layer.model, revision=layer.revision, **_SAFE)
        network = network.get_encoder() if network.config.is_encoder_decoder else network
        run = _unpadded_whisper(network) if network.config.model_type == "whisper" else network

        @torch.inference_mode()
        def encode(samples: Array) -> Array:
            inputs = prepare(samples, sampling_rate=rate, padding="longest", return_tensors="pt")
            return layer.of(run(inputs[prepare.model_input_names[0]], output_hidden_states=True))[0].numpy()

        rate = prepare.sampling_rate
        sweep = 0.05 * np.sin(np.arange(rate, dtype=np.float32) ** 2 / rate)
        whole, half = _tried(encode, sweep), encode(sweep[: rate // 2])
        if whole.ndim != 2 or whole.shape[1:] != half.shape[1:] or not 1.7 < len(whole) / len(half) < 2.4:
            raise ValueError("its states are not frames that follow the sound in time")
        return encode, rate

    return _refusing(layer, build)


def _unpadded_whisper(encoder: Any) -> Callable[..., Any]:
    """Whisper's encoder takes as many frames as it has positions, so it is given just those that it needs."""
    encoder.config, positions = copy.copy(encoder.config), encoder.embed_positions.weight.data

    def run(inputs: Any, **options: Any) -> Any:
        encoder.config.max_source_positions = count = (inputs.shape[-1] + 1) // 2
        encoder.embed_positions = torch.nn.Embedding.from_pretrained(positions[:count])
        return encoder(
            torch.nn.functional.pad(inputs, (0, inputs.shape[-1] % 2), mode="replicate"), **options
        )

    return run


@lru_cache(2)
def _picture_encoder(layer: Layer, size: int | None) -> Callable[[Array], Array]:
    """Give a function from grey images to their states (pictures, columns)."""

    def build() -> Callable[[Array], Array]:
        network = _load(layer)
        network = getattr(network, "vision_model", network)
        if "pixel_values" not in inspect.signature(network.forward).parameters:
            raise ValueError("it does not take pictures")
        settings = ImageProcessingMixin.get_image_processor_dict(layer.model, revision=layer.revision)[0]
        mean, deviation = (
            np.reshape(settings.get(key, 0.5), (-1, 1, 1)) for key in ("image_mean", "image_std")
        )
        side = size or min(getattr(network.config, "image_size", 224), 224)
        options = {"interpolate_pos_encoding": True} if network.config.model_type == "vit" else {}

        @torch.inference_mode()
        def encode(images: Array) -> Array:
            grey = np.array(
                [cv2.resize(each, (side, side), interpolation=cv2.INTER_CUBIC) for each in images]
            )
            pixels = ((grey[:, None].repeat(3, axis=1) / 255 - mean) / deviation).astype(np.float32)
            states = layer.of(network(torch.from_numpy(pixels), output_hidden_states=True, **options))
            # A transformer gives (pictures, patches, columns), and a convolution (pictures, columns, y, x).
            return (states.mean(dim=1) if states.ndim == 3 else states.mean(dim=(2, 3))).numpy()

        _tried(encode, (np.arange(2 * 32 * 32) ** 2 % 251).reshape(2, 32, 32).astype(np.uint8))
        return encode

    return _refusing(layer, build)


def _load(layer: Layer) -> Any:
    """Load a network. Weights that its files lack are NaN in place of random, so that their use shows."""
    torch.set_num_threads(1)
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    network, loaded = AutoModel.from_pretrained(
        layer.model, revision=layer.revision, use_safetensors=True, output_loading_info=True, **_SAFE
    )
    for name, values in network.float().eval().state_dict().items():
        if name in loaded["missing_keys"] and values.is_floating_point():
            values.fill_(math.nan)
    return network


def _tried(encode: Callable[[Array], Array], signal: Array) -> Array:
    """Give the states of a test signal, if they rest on the stored weights and on nothing random."""
    if not np.isfinite(states := encode(signal)).all():
        raise ValueError("its files lack some of the weights that its configuration names")
    if not np.allclose(states, encode(signal), atol=1e-4 * np.abs(states).max()):
        raise ValueError("its states are random, as where it masks a part of its input")
    return states


def _refusing(layer: Layer, build: Callable[[], Any]) -> Any:
    """Each architecture fails in its own way on an input that is not its own."""
    try:
        return build()
    except (AvfuseError, MemoryError):
        raise
    except Exception as error:
        cause = (str(error).strip() or type(error).__name__).splitlines()[0].rstrip(".")
        raise AvfuseError(
            f"{layer.model}: it cannot serve as a front end: {cause}.\nName an encoder such as Whisper, "
            "wav2vec 2.0, HuBERT, ViT or DINOv2, on the hub or in a folder, with safetensors and no code."
        ) from None
