"""Real pretrained networks. They need the extra `pretrained`, and the hub or its cache."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from toy_corpus import means, utter

pytest.importorskip("transformers", reason="needs the extra pretrained")

import torch
import transformers
from transformers import AutoFeatureExtractor, AutoModel

from avfuse.base.errors import AvfuseError
from avfuse.features.transforms.pretrained import Layer, of_pictures, of_sound

WHISPER = "openai/whisper-tiny"
SOUND, PICTURES = utter(["one", "two"], 0)


def test_thirty_seconds_give_what_whisper_itself_gives():
    sound = np.resize(SOUND, 480_000).astype(np.float32)
    sound = 0.05 * (sound - sound.mean()) / sound.std()
    inputs = AutoFeatureExtractor.from_pretrained(WHISPER)(sound, sampling_rate=16_000, return_tensors="pt")
    with torch.inference_mode():
        theirs = AutoModel.from_pretrained(WHISPER).encoder(inputs.input_features).last_hidden_state[0]
    np.testing.assert_allclose(of_sound(Layer(WHISPER, number=-1), sound, 16_000)[1], theirs, atol=0.01)


def test_a_short_clip_is_not_padded():
    times, states = of_sound(Layer(WHISPER, number=2), SOUND[::2], 8000)
    assert states.shape == (54, 384) and times[-1] == pytest.approx(1.07)
    with pytest.raises(AvfuseError, match="no layer 9"):
        of_sound(Layer(WHISPER, number=9), SOUND, 16_000)
    with pytest.raises(AvfuseError, match="does not take pictures"):
        of_pictures(Layer(WHISPER, number=-1), np.array(PICTURES), None)


def test_a_folder_without_safetensors_is_refused(tmp_path):
    network = AutoModel.from_pretrained(WHISPER)
    network.config.save_pretrained(tmp_path)
    torch.save({}, tmp_path / "pytorch_model.bin")
    with pytest.raises(AvfuseError, match="safetensors"):
        of_sound(Layer(str(tmp_path), number=-1), SOUND, 16_000)


def test_sound_and_pictures_in_a_recipe(toy, avfuse):
    Path("nets.yaml").write_text(
        f"include: toy.yaml\naudio: {{front_end: pretrained, model: {WHISPER}, layer: 1}}\n"
        "video: {front_end: pretrained, model: facebook/dinov2-small, size: 56, layer: 3, coefficients: null}"
    )
    assert "rest on outside training data" in avfuse("run nets.yaml").stdout
    assert min(means("out/nets").values()) > 85
    assert "facebook/dinov2-small, so its figures rest" in Path("out/nets/report.html").read_text()
    assert avfuse("recognize out/nets/models/1 anna0.mkv").stdout.split("\t")[1].strip() != ""


SMALL = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 64}


def saved(folder, config, prepare):
    """A network of that kind with random weights."""
    torch.manual_seed(0)
    network = AutoModel.from_config(config).eval()
    network.save_pretrained(folder)
    if prepare:
        prepare.save_pretrained(folder)
    else:
        (Path(folder) / "preprocessor_config.json").write_text('{"image_mean": 0.5, "image_std": 0.5}')
    return network


def hubert(folder):
    config = transformers.HubertConfig(**SMALL, do_stable_layer_norm=True, conv_dim=[16] * 7)
    return saved(folder, config, transformers.Wav2Vec2FeatureExtractor(do_normalize=False))


def test_the_last_layer_is_the_networks_output_under_any_version(tmp_path):
    sound = np.float32(0.05 * (SOUND - SOUND.mean()) / SOUND.std())
    with torch.inference_mode():
        theirs = hubert(tmp_path / "hubert")(torch.from_numpy(sound)[None]).last_hidden_state[0]
        vit = saved(tmp_path / "vit", transformers.ViTConfig(**SMALL, image_size=32), None)
        seen = vit(torch.ones(1, 3, 32, 32)).last_hidden_state.mean(dim=1)
    for number in (-1, 2):
        ours = of_sound(Layer(str(tmp_path / "hubert"), number=number), sound, 16_000)[1]
        np.testing.assert_allclose(ours, theirs, atol=1e-3)
    white = np.full((1, 32, 32), 255, np.uint8)
    np.testing.assert_allclose(of_pictures(Layer(str(tmp_path / "vit")), white, None), seen, atol=1e-4)


def test_weights_that_do_not_match_are_refused(tmp_path):
    config = hubert(tmp_path).config
    config.num_hidden_layers = 3
    config.save_pretrained(tmp_path)
    with pytest.raises(AvfuseError, match="lack some of the weights"):
        of_sound(Layer(str(tmp_path)), SOUND, 16_000)


def test_networks_that_mask_or_pad_are_refused(tmp_path):
    saved(tmp_path / "mae", transformers.ViTMAEConfig(**SMALL, image_size=64), None)
    with pytest.raises(AvfuseError, match="its states are random"):
        of_pictures(Layer(str(tmp_path / "mae")), np.array(PICTURES), None)
    saved(tmp_path / "ast", transformers.ASTConfig(**SMALL), transformers.ASTFeatureExtractor())
    with pytest.raises(AvfuseError, match="not frames that follow the sound"):
        of_sound(Layer(str(tmp_path / "ast")), SOUND, 16_000)


def test_clip_gives_its_pictures_states_and_moonshine_its_encoders(tmp_path):
    config = transformers.CLIPConfig(text_config=SMALL, vision_config=SMALL | {"image_size": 64})
    saved(tmp_path / "clip", config, None)
    assert of_pictures(Layer(str(tmp_path / "clip")), np.array(PICTURES), None).shape == (len(PICTURES), 32)
    with pytest.raises(AvfuseError, match="does not take sound"):
        of_sound(Layer(str(tmp_path / "clip")), SOUND, 16_000)
    config = transformers.MoonshineConfig(hidden_size=64, intermediate_size=64, vocab_size=10)
    saved(tmp_path / "moonshine", config, transformers.Wav2Vec2FeatureExtractor())
    times, states = of_sound(Layer(str(tmp_path / "moonshine")), SOUND, 16_000)
    assert states.shape == (len(times), 64) and np.diff(times).mean() == pytest.approx(0.024, rel=0.1)


def test_a_model_notices_that_its_network_has_changed(toy, avfuse):
    network = hubert("net")
    Path("net.yaml").write_text("include: toy.yaml\naudio: {front_end: pretrained, model: ./net, lda: null}")
    avfuse("train net.yaml --split 1 --set methods=audio")
    avfuse("recognize out/net/models/1 anna0.mkv")
    network.encoder.layer_norm.bias.data += 0.5
    network.save_pretrained("net")
    command = [sys.executable, "-m", "avfuse.cli", "recognize", "out/net/models/1", "anna0.mkv"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1 and "no longer gives the states" in done.stderr
