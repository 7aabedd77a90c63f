"""Writing sound and pictures in the forms that users bring."""

from contextlib import ExitStack
from fractions import Fraction

import av
import numpy as np

TICK = Fraction(1, 60_000)


def write_media(
    path,
    *,
    sound=None,
    rate=16_000,
    new_rate=None,
    audio_codec="pcm_s16le",
    audio_bit_rate=0,
    layout="mono",
    sound_starts=0.0,
    pictures=None,
    times=None,
    fps=25,
    video_codec="mpeg4",
    pixels="yuv420p",
    rotation=0,
    mirrored=False,
    container_options=None,
    options=None,
):
    """sound: mono floats. times: of the pictures, where they are not evenly spaced from 0."""
    with av.open(str(path), "w", container_options=container_options or {}) as container:
        if pictures is not None:
            video = container.add_stream(video_codec, Fraction(fps), options=options or {})
            video.codec_context.height, video.codec_context.width = pictures[0].shape
            video.codec_context.pix_fmt, video.codec_context.thread_count = pixels, 1
            video.codec_context.bit_rate = round(0.4 * pictures[0].size * fps) + 200_000
            if times is not None:
                video.codec_context.time_base = TICK
            if rotation or mirrored:
                video.set_display_rotation(rotation, hflip=mirrored)
        packets = []
        if sound is not None:
            audio = container.add_stream(audio_codec, new_rate or rate, layout=layout)
            audio.codec_context.bit_rate = audio_bit_rate or audio.codec_context.bit_rate or 0
            frame = av.AudioFrame.from_ndarray(np.float32(sound)[None], format="flt", layout="mono")
            frame.sample_rate, frame.time_base, frame.pts = (
                rate,
                Fraction(1, rate),
                round(sound_starts * rate),
            )
            packets += [*audio.encode(frame), *audio.encode(None)]
        for index, picture in enumerate(() if pictures is None else pictures):
            frame = av.VideoFrame.from_ndarray(np.dstack([picture] * 3), format="rgb24")
            frame.time_base = 1 / Fraction(fps) if times is None else TICK
            frame.pts = index if times is None else round(times[index] / TICK)
            packets += video.encode(frame)
        container.mux(packets + ([] if pictures is None else video.encode(None)))
    return path


def tone(hertz, seconds, rate=16_000):
    return np.sin(2 * np.pi * hertz * np.arange(round(seconds * rate)) / rate)


def write_channels(path, channels, layout, codec="pcm_f32le", rate=16_000):
    """channels: (channels, samples) floats."""
    with av.open(str(path), "w") as container:
        audio = container.add_stream(codec, rate, layout=layout)
        frame = av.AudioFrame.from_ndarray(np.float32(channels).T.reshape(1, -1), format="flt", layout=layout)
        frame.sample_rate, frame.pts = rate, 0
        container.mux([*audio.encode(frame), *audio.encode(None)])
    return path


def remux(sources, path, default=None):
    """The first track of each source. default: the index of the one marked so."""
    with ExitStack() as stack:
        target = stack.enter_context(av.open(str(path), "w"))
        inputs = [stack.enter_context(av.open(str(source))) for source in sources]
        tracks = [target.add_stream_from_template(source.streams[0]) for source in inputs]
        for index, track in enumerate(tracks):
            track.disposition = av.stream.Disposition.default.value if index == default else 0
        for source, track in zip(inputs, tracks, strict=True):
            for packet in source.demux(source.streams[0]):
                if packet.size:
                    packet.stream = track
                    target.mux(packet)
    return path
