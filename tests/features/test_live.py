"""Live sources on one clock, and devices, which are mocked."""

import os
import threading
from pathlib import Path
from types import SimpleNamespace

import av
import numpy as np
import pytest
from media_files import tone, write_media

from avfuse.features.media import arrivals, live_sources
from avfuse.features.media.arrivals import Arrival


def test_sources_that_start_apart_are_put_on_one_clock(monkeypatch):
    """The camera starts 0.5 s after the microphone, and FFmpeg holds its first 1.8 s while it probes."""
    clock = threading.local()
    all_in_step = threading.Barrier(2)

    def pieces(source, tracks, rate):
        start, held = {"audio": (100.0, 0.0), "video": (100.5, 1.8)}[source]
        clock.now = start
        yield Arrival(source, 0.0, 0.0, None)
        for tick in range(1, 150):
            all_in_step.wait(30)
            clock.now = 100 + tick / 25
            age = round((clock.now - start) * 25)
            first = age - 1 if age > held * 25 else 0 if age == round(held * 25) else age
            for number in range(max(first, 0), age):
                yield Arrival(source, number / 25, (number + 1) / 25, np.array(start + number / 25))

    monkeypatch.setattr(live_sources, "arrivals", pieces)
    monkeypatch.setattr(live_sources, "time", SimpleNamespace(monotonic=lambda: clock.now))
    came = [each for each in live_sources.LiveSources(["audio", "video"], [], 0) if each.content is not None]
    assert {each.track for each in came} == {"audio", "video"}
    np.testing.assert_allclose(
        [each.time + 100 for each in came], [each.content for each in came], atol=0.041
    )


@pytest.fixture
def device(monkeypatch, tmp_path):
    """Stands in for any device. It asks to be tried again after each packet."""
    opened, real = {}, av.open(str(write_media(tmp_path / "a.wav", sound=tone(440, 1))))
    packets = real.demux(real.streams.audio[0])

    class Device:
        streams = real.streams

        def __enter__(self):
            return self

        def __exit__(self, *error):
            real.close()

        def demux(self, tracks):
            for packet in packets:
                yield packet
                raise av.error.BlockingIOError(11, "Resource temporarily unavailable")

    def open_device(name, mode, kind, container_options):
        opened.update(container_options, environment=dict(os.environ))
        return Device()

    monkeypatch.setattr(os, "environ", {})
    monkeypatch.setattr(av, "formats_available", {"alsa", "avfoundation"})
    monkeypatch.setattr(av, "open", open_device)
    return opened


def test_a_camera_gets_a_frame_rate_and_is_asked_again(device):
    pieces = list(arrivals.arrivals("avfoundation:0", ["audio"], 16_000))[1:]
    assert device["framerate"] == "30" and sum(len(piece.content) for piece in pieces) == 16_000


@pytest.mark.skipif(not Path("/usr/share/alsa/alsa.conf").is_file(), reason="needs ALSA")
def test_alsa_is_told_where_the_systems_configuration_is(device):
    list(arrivals.arrivals("alsa:default", ["audio"], 16_000))
    assert device["environment"]["ALSA_CONFIG_DIR"] == "/usr/share/alsa"
