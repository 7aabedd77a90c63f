"""The files in which parallel HERest jobs pass on their statistics. The format is avfuse's own."""

import hashlib
from pathlib import Path

import numpy as np

from ...base.errors import AvfuseError
from ...hmm.model.state_table import StateTable
from ...hmm.training.statistics import Statistics

MAGIC = b"avfuse accumulators 1\n"
DIGEST_BYTES = 32


def format_accumulators(statistics: Statistics, table: StateTable) -> bytes:
    """Pack a job's statistics as the bytes of a file, with checksums of itself and of the models."""
    totals = [statistics.log_likelihood, statistics.frames]
    arrays = [statistics.sums, statistics.transitions, statistics.examples, np.array(totals)]
    body = _fingerprint(table) + np.concatenate([array.ravel() for array in arrays]).astype("<f8").tobytes()
    return MAGIC + hashlib.sha256(body).digest() + body


def read_accumulators(path: Path, table: StateTable, statistics: Statistics) -> Statistics:
    """Fill empty statistics with a job's, and refuse them if they are damaged or are of other models."""
    data = path.read_bytes()
    if not data.startswith(MAGIC):
        raise AvfuseError(
            f"{path}: these are not accumulators of avfuse (HTK's own are not supported).\n"
            "Make them with avfuse htk HERest -p N."
        )
    digest, body = data[len(MAGIC) :][:DIGEST_BYTES], data[len(MAGIC) + DIGEST_BYTES :]
    if hashlib.sha256(body).digest() != digest:
        raise AvfuseError(f"{path}: the checksum fails, so the file is damaged.\nRun its job again.")
    if not body.startswith(_fingerprint(table)):
        raise AvfuseError(
            f"{path}: these statistics were gathered with other models.\n"
            "Give every job and -p 0 the same model files and list."
        )
    values = np.frombuffer(body[DIGEST_BYTES:], "<f8")
    arrays = statistics.sums, statistics.transitions, statistics.examples
    if len(values) != 2 + sum(array.size for array in arrays):
        raise AvfuseError(
            f"{path}: its job and this one differ in -u s.\nGive every job and -p 0 the same -u."
        )
    for array in arrays:
        array[:], values = values[: array.size], values[array.size :]
    statistics.log_likelihood, statistics.frames = float(values[0]), int(values[1])
    return statistics


def _fingerprint(table: StateTable) -> bytes:
    """Of the stored values, not of what is computed from them, so that unlike machines agree."""
    digest = hashlib.sha256(repr([(hmm.name, len(hmm.states)) for hmm in table.hmms]).encode())
    parameters = [*table.first_cell]
    parameters += [p for stream in table.streams for g in stream.gaussians for p in (g.mean, g.variance)]
    digest.update(
        np.concatenate([parameter.values.ravel() for parameter in parameters]).astype("<f8").tobytes()
    )
    return digest.digest()
