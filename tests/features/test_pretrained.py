"""Real pretrained networks. They need the extra `pretrained`, and the hub or its cache."""

from pathlib import Path

import numpy as np
import pytest
from toy_corpus import means, utter

pytest.importorskip("transformers", reason="needs the extra pretrained")

import torch
from transformers import AutoFeatureExtractor, AutoModel

from avfuse.base.errors import AvfuseError
from avfuse.features.transforms.pretrained import of_pictures, of_sound

WHISPER = "openai/whisper-tiny"
SOUND, PICTURES = utter(["one", "two"], 0)


def test_thirty_seconds_give_what_whisper_itself_gives():
    sound = np.resize(SOUND, 480_000).astype(np.float32)
    sound = 0.05 * (sound - sound.mean()) / sound.std()
    inputs = AutoFeatureExtractor.from_pretrained(WHISPER)(sound, sampling_rate=16_000, return_tensors="pt")
    with torch.inference_mode():
        theirs = AutoModel.from_pretrained(WHISPER).encoder(inputs.input_features).last_hidden_state[0]
    np.testing.assert_allclose(of_sound(WHISPER, None, -1, sound, 16_000)[1], theirs, atol=0.01)


def test_a_short_clip_is_not_padded():
    times, states = of_sound(WHISPER, None, 2, SOUND[::2], 8000)
    assert states.shape == (54, 384) and times[-1] == pytest.approx(1.07)
    with pytest.raises(AvfuseError, match="no layer 9"):
        of_sound(WHISPER, None, 9, SOUND, 16_000)
    with pytest.raises(AvfuseError, match="does not take pictures"):
        of_pictures(WHISPER, None, -1, np.array(PICTURES), None)


def test_a_folder_without_safetensors_is_refused(tmp_path):
    network = AutoModel.from_pretrained(WHISPER)
    network.config.save_pretrained(tmp_path)
    torch.save({}, tmp_path / "pytorch_model.bin")
    with pytest.raises(AvfuseError, match="safetensors"):
        of_sound(str(tmp_path), None, -1, SOUND, 16_000)


def test_sound_and_pictures_in_a_recipe(toy, avfuse):
    Path("nets.yaml").write_text(
        f"include: toy.yaml\naudio: {{front_end: pretrained, model: {WHISPER}, layer: 1}}\n"
        "video: {front_end: pretrained, model: facebook/dinov2-small, size: 56, layer: 3, coefficients: null}"
    )
    assert "rest on outside training data" in avfuse("run nets.yaml").stdout
    assert min(means("out/nets").values()) > 85
    assert "facebook/dinov2-small, so its figures rest" in Path("out/nets/report.html").read_text()
    assert avfuse("recognize out/nets/models/1 anna0.mkv").stdout.split("\t")[1].strip() != ""
