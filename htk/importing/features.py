"""How the features of HTK's models were made, by their kind and their configuration files."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import yaml

from ...base.errors import AvfuseError, UsageError
from ...base.files import read_text
from ...features.audio.htk_mfcc import TICKS_PER_SECOND, HtkCoding
from ..common.data import RATE_TOLERANCE, coding_in
from ..common.output import warn
from ..common.settings import Settings
from ..formats.configuration import Setting, read_configuration
from ..formats.conversion import Converter
from ..formats.parameters import Kind, Parameters

LOWEST_RATE, USUAL_RATE, HIGHEST_RATE = 4000, 16_000, 96_000
# SOURCERATE is often rounded, as to 227 for 44.1 kHz.
COMMON_RATES = (8000, 11_025, 16_000, 22_050, 32_000, 44_100, 48_000)
_SOUND = Kind("WAVEFORM")


class Features(NamedTuple):
    """The features that models were trained on: their kind, HCopy's settings, and the sound's rate in Hz."""

    kind: Kind
    coding: HtkCoding
    rate: int


def read_settings(paths: Sequence[Path]) -> Settings:
    """Read configuration files as HCopy would. A YAML file is taken for that of the Prosodylab-Aligner."""
    lines = [
        line
        for path in paths
        for line in (_prosodylab if path.suffix.lower() in (".yaml", ".yml") else read_configuration)(path)
    ]
    return Settings("HCopy", lines)


def _prosodylab(path: Path) -> list[Setting]:
    try:
        content = yaml.safe_load(read_text(path))
        given = {**content["HCopy"], "SOURCERATE": TICKS_PER_SECOND / content["samplerate"]}
    except (yaml.YAMLError, TypeError, KeyError, ValueError, ZeroDivisionError, RecursionError):
        raise AvfuseError(
            f"{path}: it lacks the Prosodylab-Aligner's `HCopy` and `samplerate`.\n"
            "Give that aligner's config.yaml, or HTK's lines of NAME = value."
        ) from None
    plain = {name: value for name, value in given.items() if isinstance(value, str | int | float)}
    return [Setting("", str(name).upper(), str(value), str(path)) for name, value in plain.items()]


def features_of(kind: Kind, width: int, settings: Settings, rate: int | None, origin: str) -> Features:
    """Work out the features of models of this kind and vector size, and check that the settings make them.

    The kind is the models' own, as HTK adds derivatives to what HCopy stored whenever it loads a file.
    rate: the sound's, if the user has given it. origin: the configuration files, for messages.
    """
    settings.check(["USESILDET"])
    for name in (name for name in ("CMEANMASK", "VARSCALEMASK") if settings.get(name)):
        raise AvfuseError(
            f"{settings.place(name)}: {name} needs a file for each speaker, which new speakers lack.\n"
            "Use the models with avfuse htk HVite. Without CMEANMASK, each recording's own mean is removed."
        )
    if settings.get("TARGETKIND", kind.base).split("_")[0].rstrip(";") not in (kind.base, "ANON"):
        raise AvfuseError(
            f"{settings.place('TARGETKIND')}: TARGETKIND is {settings.get('TARGETKIND')}, but the models "
            f"are of {kind}.\nGive the configuration that the models were trained with."
        )
    if not settings.get("TARGETRATE"):
        raise AvfuseError(
            f"{origin}: TARGETRATE is not set, so this does not say how sound is coded.\n"
            "Give the configuration that HCopy was run with."
        )
    rate = _sampling_rate(settings, rate, origin)
    converter = Converter(_SOUND, kind, coding_in(settings), origin)
    coding, hiss = converter.coding, np.random.default_rng(0).normal(0, 100, (rate, 1))
    made = converter(Parameters(hiss, TICKS_PER_SECOND / rate, _SOUND), origin).frames.shape[1]
    if made != width:
        raise AvfuseError(
            f"{origin}: it makes {made} columns of {kind}, but the models have {width}.\n"
            "Give the configuration that the models were trained with."
        )
    if not 1 <= rate / coding.in_samples(rate)[1] <= 1000:
        raise AvfuseError(
            f"{settings.place('TARGETRATE')}: TARGETRATE is {coding.targetrate:g}.\n"
            "Give 1 ms to 1 s, in units of 100 ns: 10 ms is 100000."
        )
    return Features(kind, coding, rate)


def _sampling_rate(settings: Settings, given: int | None, origin: str) -> int:
    if given is not None:
        rate, where = float(given), "--rate"
    elif (period := settings.get("SOURCERATE", 0)) > 0:
        rate, where = TICKS_PER_SECOND / period, settings.place("SOURCERATE")
        rate = next((each for each in COMMON_RATES if abs(each / rate - 1) < RATE_TOLERANCE), rate)
    else:
        warn(f"{origin}: there is no SOURCERATE. If the models are not of 16 kHz sound, give --rate.")
        return USUAL_RATE
    if not LOWEST_RATE <= rate <= HIGHEST_RATE:
        raise UsageError(
            f"{where}: the sampling rate is {rate:g} Hz.\n"
            f"Give {LOWEST_RATE} to {HIGHEST_RATE} Hz. SOURCERATE is in units of 100 ns: 16 kHz is 625."
        )
    return round(rate)
