"""The sound files that HCopy codes, as parameters of kind WAVEFORM on the int16 scale."""

import io
import re
import struct
import wave
from pathlib import Path

import numpy as np

from ...base.arrays import Array
from ...base.errors import AvfuseError
from ...features.audio.htk_mfcc import TICKS_PER_SECOND
from .parameters import Kind, Parameters

_NIST_START = re.compile(rb"NIST_1A\s+(\d{1,7})\s")
_NIST_FIELD = re.compile(r"^(\w+) -\w+ (\S+)", re.MULTILINE)


def read_wav(path: Path, stereo_mode: str | None = None) -> Parameters:
    """Read a PCM WAV file. stereo_mode: LEFT or RIGHT; without it, two channels are averaged."""
    try:
        with wave.open(io.BytesIO(path.read_bytes())) as sound:
            channels, sample_bytes, rate, count, *_ = sound.getparams()
            data = sound.readframes(count)
    except (wave.Error, EOFError, RuntimeError) as error:
        raise AvfuseError(
            f"{path}: this is not a plain PCM WAV file ({str(error) or 'it is truncated'}).\n"
            "Convert it to 16-bit PCM, or correct SOURCEFORMAT."
        ) from None
    if sample_bytes > 2 or channels > 2:
        raise AvfuseError(
            f"{path}: {8 * sample_bytes}-bit sound in {channels} channels is not supported.\n"
            "Convert it to 16-bit PCM in one or two channels."
        )
    samples = _samples(data, "<i2" if sample_bytes == 2 else "u1", count * channels, path)
    return _waveform(
        samples if sample_bytes == 2 else (samples - 128) * 256, channels, rate, stereo_mode, path
    )


def read_nist(path: Path, stereo_mode: str | None = None) -> Parameters:
    """Read a 16-bit PCM file in NIST's SPHERE format. stereo_mode is as for `read_wav`."""
    data = path.read_bytes()
    start = _NIST_START.match(data)
    header_bytes = int(start[1]) if start else 0
    fields = dict(_NIST_FIELD.findall(data[:header_bytes].decode("latin-1")))
    try:
        count, rate = int(fields["sample_count"]), int(fields["sample_rate"])
        channels = int(fields.get("channel_count", "1"))
    except (KeyError, ValueError):
        raise AvfuseError(f"{path}: the header is not that of a NIST file.\nCorrect SOURCEFORMAT.") from None
    coding, order = fields.get("sample_coding", "pcm"), fields.get("sample_byte_format")
    if coding != "pcm" or order not in ("01", "10") or channels not in (1, 2):
        raise AvfuseError(
            f"{path}: NIST sound coded as {coding}, in byte format {order} and {channels} channels, "
            "is not supported.\nConvert it to 16-bit PCM in one or two channels."
        )
    samples = _samples(data[header_bytes:], "<i2" if order == "01" else ">i2", count * channels, path)
    return _waveform(samples, channels, rate, stereo_mode, path)


def read_timit(path: Path) -> Parameters:
    """Read sound in the prototype TIMIT's format, 16 kHz after a 12-byte header; or else in NIST's."""
    data = path.read_bytes()
    if data.startswith(b"NIST_1A"):
        return read_nist(path)
    order = {b"\6\0": "<", b"\0\6": ">"}.get(data[:2])
    if order is None or len(data) < 12:
        raise AvfuseError(f"{path}: the header is not that of a TIMIT file.\nCorrect SOURCEFORMAT.")
    (count,) = struct.unpack(order + "i", data[8:12])
    return _waveform(_samples(data[12:], order + "i2", count, path), 1, 16_000, None, path)


def read_headerless(path: Path, period: float, *, little_endian: bool, skipped: int = 0) -> Parameters:
    """Read raw 16-bit samples, after `skipped` bytes. period: of a sample, in units of 100 ns."""
    data = path.read_bytes()[skipped:]
    samples = _samples(data, "<i2" if little_endian else ">i2", len(data) // 2, path)
    return Parameters(samples[:, None], period, Kind("WAVEFORM"))


def _samples(data: bytes, stored_as: str, count: int, path: Path) -> Array:
    held = len(data) // np.dtype(stored_as).itemsize
    if not 0 <= count <= held:
        raise AvfuseError(
            f"{path}: the file is truncated: it should hold {count} samples, but holds {held}.\n"
            "Make the file again."
        )
    return np.frombuffer(data, stored_as, count).astype(np.float32)


def _waveform(samples: Array, channels: int, rate: int, stereo_mode: str | None, path: Path) -> Parameters:
    if not 1 <= rate <= TICKS_PER_SECOND:
        raise AvfuseError(f"{path}: the header gives a sampling rate of {rate} Hz.\nMake the file again.")
    columns = samples.reshape(-1, channels)
    if stereo_mode or channels == 1:
        mono = columns[:, 0 if stereo_mode == "LEFT" else -1]
    else:
        mono = np.trunc((columns[:, 0] + columns[:, 1]) / 2)
    return Parameters(mono[:, None], TICKS_PER_SECOND / rate, Kind("WAVEFORM"))
