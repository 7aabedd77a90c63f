"""The joint network, its descent and its inputs. They need the extra `neural`."""

import numpy as np
import pytest

pytest.importorskip("torch", reason="needs the extra neural")

import torch

from avfuse.features.audio.mel import mel_powers
from avfuse.features.audio.noise import add_noise, coloured, white
from avfuse.frontend.joint.mixtures import SoundMixer, other_face
from avfuse.frontend.joint.senses import BANDS, MOUTH, SPECTRUM, WHOLE_MOUTH, network_input, row_times
from avfuse.neural.joint import descent
from avfuse.neural.joint.descent import Batch, new_network, orthogonalised, train
from avfuse.neural.joint.network import OUTPUTS_PER_STEP, REACH, Neighbours
from avfuse.recogniser.joint import scores
from avfuse.recogniser.joint.batches import BATCH, LONGEST_PIECE, STATES, Batches, Pieces
from avfuse.recogniser.training.training_set import in_memory

SHAPES = {SPECTRUM: (1, BANDS, 4), MOUTH: (24, 32, 1), "probe features": (6,)}


def inputs_of(steps, random):
    return {name: random.standard_normal((steps, *shape), np.float32) for name, shape in SHAPES.items()}


@pytest.mark.parametrize("steps, distance", [(20, 1), (20, 4), (3, 4), (1, 1)])
def test_neighbours_and_a_matrix_are_a_dilated_convolution(steps, distance):
    values, weights = torch.randn(steps, 5), torch.randn(7, 5, 3)
    ours = Neighbours(torch.zeros(steps))(values, distance) @ weights.transpose(1, 2).flatten(1).T
    theirs = torch.nn.functional.conv1d(values.T, weights, padding=distance, dilation=distance).T
    torch.testing.assert_close(ours, theirs)


def test_pieces_of_a_batch_do_not_see_each_other_and_a_step_sees_only_its_reach():
    network, inputs = new_network(SHAPES, 5, 16, 0).cpu().eval(), inputs_of(50, np.random.default_rng(0))
    alone = network.log_posteriors({name: each[10:] for name, each in inputs.items()})
    tensors = {name: torch.from_numpy(each).requires_grad_() for name, each in inputs.items()}
    hidden = network(tensors, torch.arange(50) >= 10)[0]
    together = network.output(hidden).reshape(-1, 5).log_softmax(1)[10 * OUTPUTS_PER_STEP :]
    np.testing.assert_allclose(together.detach(), alone, atol=1e-4)
    hidden[30, 0].backward()
    seen = np.flatnonzero(tensors[MOUTH].grad.flatten(1).any(dim=1))
    assert (seen[0], seen[-1]) == (30 - REACH, 30 + REACH)


@pytest.mark.parametrize("shape", [(16, 48), (48, 16)])
def test_an_update_is_near_the_orthogonal_factor_of_the_svd(shape):
    matrix = torch.from_numpy(np.random.default_rng(0).standard_normal(shape))
    left, _, right = torch.linalg.svd(matrix, full_matrices=False)
    core = left.T @ orthogonalised(matrix) @ right.T
    assert core.diag().min() > 0.6 and core.diag().max() < 1.25
    torch.testing.assert_close(core, core.diag().diag())


def test_a_gate_lets_one_input_choose_between_two_others(monkeypatch):
    """It also runs the descent in float32, whatever this machine has."""
    monkeypatch.setattr(descent, "_quickest_precision", lambda _: torch.float32)
    random = np.random.default_rng(0)

    def batch():
        voices, lips = random.choice([-1, 1], (128, 2)), random.choice([-1, 1], (128, 1))
        states = (np.where(lips[:, 0] > 0, *voices.T) > 0).repeat(OUTPUTS_PER_STEP)
        return Batch({"voices": voices, "lips": lips}, np.arange(128), states.astype(int))

    losses = train(new_network({"voices": (2,), "lips": (1,)}, 2, 16, 0), batch, 80, ["lips"])
    assert losses[0] > 0.6 and losses[-1] < 0.2


def test_mixing_powers_is_like_mixing_waveforms():
    random, times = np.random.default_rng(0), row_times(100, 4)
    speech, noise = coloured(64_000, 16_000, -1, random), white(64_000, random)
    real, own, of_noise = (
        mel_powers(each, 16_000, times, BANDS) for each in (add_noise(speech, noise, 3), speech, noise)
    )
    mixed = SoundMixer(16_000, lambda: own, 0, random).mixed(own, of_noise, 3)
    np.testing.assert_allclose(mixed.mean(axis=0), real.mean(axis=0), rtol=0.3)
    assert np.log(mixed + 1e-3).std(axis=0)[10:].mean() == pytest.approx(
        np.log(real).std(axis=0)[10:].mean(), 0.05
    )


def test_a_frozen_picture_is_like_none_and_neither_level_nor_microphone_counts():
    random = np.random.default_rng(0)
    frozen = random.integers(256, size=(1, *WHOLE_MOUTH), dtype=np.uint8).repeat(9, axis=0)
    assert not network_input(MOUTH, frozen, {}).any()
    powers = random.exponential(size=(40, BANDS))
    filtered = 1e4 * powers * random.uniform(0.3, 3, BANDS)
    np.testing.assert_allclose(*(network_input(SPECTRUM, each, {}) for each in (powers, filtered)), atol=1e-3)


def test_without_variety_a_face_is_the_one_that_recognition_sees():
    mouths = np.random.default_rng(0).uniform(1, 255, (3, *WHOLE_MOUTH)).astype(np.float32)
    usual = network_input(MOUTH, mouths, {})
    changed = [network_input(MOUTH, other_face(mouths, 0, np.random.default_rng(s)), {}) for s in range(12)]
    assert any(np.allclose(each, usual, atol=1e-3) for each in changed)
    assert any(np.allclose(each, usual[:, :, ::-1], atol=1e-3) for each in changed)


def test_batches_keep_states_in_step_with_inputs_of_any_length():
    def utterance(steps):
        states = np.arange(4 * steps) // 40 % 2
        return {"probe features": 100.0 * states[::2, None].astype(np.float32), STATES: states}

    pieces = Pieces(map(utterance, (1, 60, 1000)), 2, in_memory)
    assert sum(pieces.lengths) == 1061 and max(pieces.lengths) <= LONGEST_PIECE
    batches = Batches(pieces, [0], 16_000, 1, np.random.default_rng(0))
    first, second = batches(), batches()
    assert len(first.pieces) == BATCH and not np.array_equal(first.states, second.states)
    assert np.corrcoef(first.inputs["probe features"].ravel(), first.states)[0, 1] > 0.8


def test_blocks_give_what_the_whole_does_and_a_delay_moves_the_scores(monkeypatch):
    shapes, random = {"probe features": (6,)}, np.random.default_rng(0)
    deviations = {"probe features": np.ones(3, np.float32)}
    arrays = scores.joint_arrays(new_network(shapes, 5, 16, 0), shapes, deviations, np.full(5, 0.2))
    scorer, times = scores.JointScorer(arrays, 5), row_times(200, 4)
    # Each step's mean is zero, so that every block has the same.
    values = random.standard_normal((200, 1, 3), np.float32) * np.float32([[1], [-1]])
    senses = {"probe features": values.reshape(400, 3)}
    whole = scorer.log_posteriors(senses, times, {})
    late = scorer.log_posteriors(senses, times, {"probe features": np.full(800, 0.08)})
    np.testing.assert_allclose(late[108:-100], whole[100:-108], atol=0.1)
    monkeypatch.setattr(scores, "LONGEST_BLOCK", 45)
    np.testing.assert_allclose(scorer.log_posteriors(senses, times, {}), whole, atol=1e-3)
