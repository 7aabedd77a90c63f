"""A recipe with every key written out, each with a comment."""

from collections.abc import Iterator
from typing import Any

import yaml

from ..base.parts import FUSION_METHODS
from ..frontend.conditions import Condition
from .schema import Recipe

COMMENT_COLUMN = 32
_OF_STREAMS = {
    "source": "what a front end reads that can read either",
    "files": "a path with {id}, {speaker} or {stem}, in place of the corpus's files",
    "frame_rate": "of ready features whose files do not say",
    "remove_mean": "of each utterance; speech: that of its loud frames alone; auto: that, with many speakers",
    "unit_variance": "scale each column to variance 1 in each utterance",
    "deltas": "add first and second derivatives",
    "delta_window": "frames to each side that a derivative is taken over",
    "splice": "{frames: 7, step: 0.04} joins frames in place of derivatives; auto: if there is enough data",
    "lda": "columns to keep; null for no LDA; auto chooses, for lips and for over 100 columns",
    "shrinkage": "regularises the LDA; auto follows the amount of data",
    "mllt": "turn the features so that diagonal Gaussians fit them better",
    "scorer": "null for Gaussians; compensated, hybrid, posteriors, or a plug-in's",
}
# In the order in which they are written.
NOTES: dict[str, Any] = {
    "description": "shown in the report",
    "seed": "of noise, faults and networks",
    "corpus": {
        "format": "list, kaldi, lhotse, cuave, grid, avletters, fsdd, demo, or a plug-in's",
        "path": "its folder or CSV list; or give --corpus",
        "labels": "an MLF, in place of the corpus's transcripts",
        "label_rate": "units in a second of the labels' times; null tells it from the times",
        "picture_rate": "pictures in a second, where `video` names a folder of them",
        "tier": "that of the words in TextGrids; null takes the one named words, or the only one",
        "exclude": "ids or file names to leave out",
    },
    "vocabulary": "the words that may occur; null takes them from the training side",
    "splits": {
        "by": "speaker, utterance, repetition; auto prefers speaker; all only trains",
        "count": "each unit is tested once",
        "within": "N: a development run inside the training side of split N",
        "train_limit": "train on at most so many utterances",
        "unseen_words": "refuse a test word that was never trained, or score it as an error",
        "train": "a file of ids; with test, it takes the place of by and count",
        "dev": "the ids that settings are chosen on",
        "test": "the ids that are tested",
    },
    "frame_rate": "of all streams, per second",
    "audio": {
        "front_end": "mfcc, htk, pretrained, ready, or a plug-in's",
        "rate": "in Hz; null takes the corpus's lowest, up to 16000",
        "coefficients": "cepstra, the energy among them; auto: 20 to compensate known speakers, else 13",
        "filters": "on the mel scale",
        "window": "in seconds",
        "pre_emphasis": "the share of the sample before that is subtracted",
        "lifter": "of the cepstra",
        "level": "the deviation that the sound is scaled to",
        "dither": "the deviation of the hiss that is added",
        "declip": "restore the peaks of sound that was overdriven",
        "compensate": "fit the Gaussians to each test utterance's noise and channel",
        **_OF_STREAMS,
    },
    "video": {
        "front_end": "dct, motion, pretrained, ready, or a plug-in's",
        "mouth": "detect, frame (already cut to the mouth), or [x, y, width, height]",
        "tracker": "finds the face for detect: cascade, a plug-in's, or {name: ...} with settings",
        "crop": "its centre below the face's and its width, in face widths; its pixels",
        "coefficients": "those of the DCT with most energy",
        "pixel_frequencies": "of the DCT, down and across",
        "flow_frequencies": "the same of the optical flow",
        "flow_size": "the rows and columns that the flow is found at",
        "flow_window": "in those pixels",
        "margin": "pixels given up at each edge, to hold the mouth still",
        "rounds": "of holding it still",
        "realign": "rounds of learning the LDA again from a forced alignment",
        **_OF_STREAMS,
    },
    "streams": "further ones, as {tongue: {frame_rate: 200}} or {htk: {front_end: htk}}",
    "model": {
        "states": "`count` for each word; with `every`, one for so many seconds",
        "word_states": "exceptions, as {seven: 10}",
        "silence_states": "of the one silence model",
        "mixtures": "Gaussians for each state and stream; auto follows the frames that each state has",
        "dictionary": "a file of pronunciations, or letters: phone models in place of whole words",
        "phone_states": "of each phone model",
        "triphones": "true, or {gain: 500, across_words: false, ...}: phones in context, tied by trees",
    },
    "train": {
        "start": "times, or flat to find them from the text; auto finds those that are missing",
        "streams": "joint, or separate and then merged",
        "weight": "the first's exponent, or {audio: 0.7, video: 0.3}; auto learns them; null: all alike",
        "passes": "of Baum-Welch with one Gaussian",
        "passes_per_split": "after each doubling of the mixtures",
        "smoothing": "a Gaussian with so many seconds of data has half its variance from the rest",
        "variance_floor": "as a share of the global variance",
        "beam": "in log likelihood",
        "conditions": "each training utterance gets one of these",
        "copies": "each of these adds a degraded copy of every training utterance",
        "copies_for_new_speakers": "further ones, unless the test speakers are also trained on",
    },
    "adapt": {
        "by": "none, or speaker: without labels, from that speaker's test utterances",
        "teacher": "a stream learns from the words of all streams, or from its own",
        "rounds": "of MLLR",
        "sat_rounds": "of speaker-adaptive training",
        "prior": "the seconds of a speaker that move the model halfway",
        "map_prior": "the same for one Gaussian, from known words",
    },
    "trained": "a model folder to test on the whole corpus, in place of training",
    "hybrid": "streams that a network scores, as {video: {hidden: 256}}",
    "decode": {
        "network": "loop, isolated (one of the training texts), phones, or an SLF file",
        "grammar": "an HParse grammar, or its file, in place of the network",
        "language_model": "an ARPA file, or bigram or trigram to learn one from the training transcripts",
        "language_scale": "of its log probabilities; auto chooses it on held-out training data",
        "penalty": "log probability added for each word; auto chooses it on held-out training data",
        "beam": "null searches in full, but under a language model takes a beam that loses nothing",
        "weight": "in fixed and coupled: the first stream's exponent, or each by name; null: all alike",
        "window": "seconds over which the entropy methods average",
        "compensation": "the constants of audio.compensate",
        "confidence": "learn confidences for `avfuse recognize`; auto: in the first split alone",
        "calibrate_under": "the conditions in which held-out training data calibrates fusion and confidences",
    },
    "scoring": {
        "map": "a file with a word or phone and its class on each line; the classes are scored",
        "others": "refuse units that the map lacks, or keep them as they are",
    },
    "conditions": "for testing; also {noise: white, snr: [10, 0]} and {video: freeze}",
    "methods": f"of: audio, video, {', '.join(FUSION_METHODS.names())}, oracle",
    "fusion": "the methods' settings, as {mwsp: {steps: 20}}",
    "static_weights": "{step: 0.1, largest: 1} tries a grid of exponents, as an oracle",
    "neural": {
        "networks": "trained and tested on clean data",
        "in_noise": "these go on training in each noisy condition",
        "epochs": "of backpropagation",
        "noise_epochs": "further ones, in noise",
        "repeats": "initialisations in each fold",
        "rate": "of learning, at the start",
        "momentum": "of the steps",
        "decay": "of the weights",
        "batch": "samples in a step",
        "segments": "each word's initial and final segment",
    },
}
_OF_STUDIES = ("description", "seed", "corpus", "splits", "audio", "video", "conditions", "neural")


def commented(recipe: Recipe) -> str:
    """Give a recipe as YAML with every key written out and explained, as `avfuse init` prints it."""
    values = recipe.model_dump(mode="json")
    values["conditions"] = list(map(_short, recipe.conditions))
    for key in ("conditions", "copies", "copies_for_new_speakers"):
        values["train"][key] = list(map(_short, getattr(recipe.train, key)))
    if (video := recipe.video) and video.tracker == type(video.tracker)(name=video.tracker.name):
        values["video"]["tracker"] = video.tracker.name
    keys = _OF_STUDIES if recipe.neural else [key for key in NOTES if key != "neural"]
    head = [
        f"# After the built-in recipe {recipe.name}. Paths are relative to this file. A key may be left out.",
        "# To compare settings, add a line such as:  sweep: {model.mixtures: [1, 2, 4]}",
    ]
    return "\n".join([*head, *_lines({key: NOTES[key] for key in keys}, values, "")]) + "\n"


def _short(condition: Condition) -> Any:
    usual = {
        key: f.default for part in condition.named_parts for key, f in part.settings.model_fields.items()
    }
    given = condition.model_dump(mode="json", exclude_defaults=True)
    return {key: value for key, value in given.items() if value != usual.get(key)} or "clean"


def _lines(notes: dict[str, Any], values: dict[str, Any], indent: str) -> Iterator[str]:
    for key, note in (item for item in notes.items() if item[0] in values):
        value, rest = values[key], []
        if isinstance(note, dict):
            yield f"{key}:{' null' * (value is None)}"
            yield from _lines(note, value, "  ") if value else ()
            continue
        if isinstance(value, str) and "\n" in value:
            text, rest = "|", value.splitlines()
        elif key == "conditions" and len(value) > 1:
            text, rest = "", [f"- {_flow(item)}" for item in value]
        elif key == "segments":
            text, rest = "", [f"{word}: {_flow(pair)}" for word, pair in value.items()]
        else:
            text = _flow(value)
        yield f"{f'{indent}{key}: {text}':{COMMENT_COLUMN}}  # {note}"
        yield from (f"{indent}  {line}" for line in rest)


def _flow(value: Any) -> str:
    return yaml.safe_dump([value], default_flow_style=True, sort_keys=False, width=10_000).strip()[1:-1]
