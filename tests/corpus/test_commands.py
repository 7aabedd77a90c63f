"""Each form of command in a wav.scp gives the sound that the real program gives, or is refused."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from corpus_files import heard, read, write
from media_files import write_media
from scipy.io import wavfile
from scipy.signal import butter, sosfiltfilt

RATE = 16_000
ACCEPTED = [
    "cat four.wav",
    "flac -c -d -s two.flac",
    "sox two.flac -r 16000 -b 16 -c 1 -t wav -",
    "sox -t wav 'b c.wav' -t wav - rate -v 8k remix 2 trim 1.5 2",
    "sox two.wav -b16 --rate=8k --norm=-1 -twav - | sox --vol 0.7 -t wav - -t wav -",
    "sox four.wav -t wav - remix 1,2",
    "sox four.wav -t wav - remix 2-4 1",
    "sox four.wav -t wav - remix 3 4 | sox -t wav - -t wav - remix 2",
    "sox four.wav -t wav - remix -",
    "sox two.wav -t wav - channels 1 gain -3 dither",
    "sox two.wav -t wav - trim 0:01 =3 trim 0.5",
    "sox two.wav -t wav - trim 3 5",
    "sox two.wav -r 8000 -t wav - downsample",
    "sox two.wav -r 8000 -c 1 -b 16 -t wav - downsample 2",
    "sph2pipe -f wav two.sph",
    "sph2pipe -fwav -c2 two.sph",
    "sph2pipe -f wav -p -c 2 -t 2:3.5 two.sph | sox -t wav - -t wav - trim 1",
    "ffmpeg -v 8 -i two.wav -ar 16000 -ac 1 -f wav -acodec pcm_s16le - 2>/dev/null",
    "ffmpeg -ss 2 -i two.wav -t 1 -f wav pipe:1",
    "ffmpeg -ss 1 -i two.wav -to 2 -f wav -",
    "ffmpeg -i two.wav -ss 2 -to 3 -f wav -",
    "ffmpeg -t 2 -i two.wav -ss 1 -f wav -",
    "ffmpeg -ss 1 -to 3 -i two.wav -ss 0.5 -t 9 -f wav -",
    "ffmpeg -i tracks.mka -map 0:a:0 -f wav -",
    "ffmpeg -i tracks.mka -map 0:a:1 -ac 1 -f wav -",
    "wav-copy two.wav -",
]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """Four seconds of another noise in each channel, all under 3 kHz."""
    if not (shutil.which("sox") and shutil.which("ffmpeg")):
        pytest.skip("needs sox and ffmpeg")
    folder = tmp_path_factory.mktemp("commands")
    noise = sosfiltfilt(
        butter(8, 2500, fs=RATE, output="sos"), np.random.default_rng(0).normal(size=(4, 4 * RATE))
    )
    for name, count in {"four.wav": 4, "two.wav": 2, "b c.wav": 2}.items():
        wavfile.write(folder / name, RATE, np.int16(5000 * noise[:count].T))
    for number in range(2):
        write_media(folder / f"{number}.wav", sound=0.1 * noise[number])
    for command in (
        "sox two.wav two.flac",
        "sox two.wav two.sph",
        "ffmpeg -v 8 -i 0.wav -i 1.wav -map 0 -map 1 -c copy -disposition:1 default tracks.mka",
    ):
        subprocess.run(command.split(), cwd=folder, check=True)
    return folder


@pytest.mark.parametrize("command", ACCEPTED)
def test_a_command_is_read_as_the_program_runs_it(files, monkeypatch, command):
    if not shutil.which(command.split()[0]):
        pytest.skip(f"needs {command.split()[0]}")
    monkeypatch.chdir(files)
    # Kaldi takes the first channel.
    first_channel = f"{command} | sox -t wav - -t s16 -r {RATE} - remix 1"
    theirs = np.frombuffer(subprocess.run(first_channel, shell=True, capture_output=True).stdout, np.int16)
    write(**{"data/wav.scp": f"u1 {command} |", "data/text": "u1 one"})
    (ours,) = heard(read("data"), RATE)
    assert len(ours) == len(theirs) and np.corrcoef(ours, theirs)[0, 1] > 0.99


@pytest.mark.parametrize(
    "line",
    [
        "touch ran |",
        "sox a.wav -t wav - ; touch ran |",
        "cat $(touch ran) |",
        "sox a.wav -t wav - speed 0.9 |",
        "sox -m a.wav a.wav -t wav - |",
        "sox a.wav a.wav -t wav - |",
        "sox -r 17600 a.wav -r 16000 -t wav - |",
        "sox -c 2 a.wav -t wav - |",
        "sox -t raw a.wav -t wav - |",
        "sox a.wav -t wav - trim 8000s |",
        "sox a.wav -t wav - trim 0 -1 |",
        "sox a.wav -t wav - trim 0 1 1 1 |",
        "sox a.wav -t wav - remix 1v0.2,2 |",
        "ffmpeg -i a.wav -af atempo=2 -f wav - |",
        "ffmpeg -ar 8000 -i a.wav -f wav - |",
        "ffmpeg -sseof -1 -i a.wav -f wav - |",
        "ffmpeg -i a.wav -i a.wav -f wav - |",
        "ffmpeg -i a.wav -f wav - -ss 1 |",
        "flac -c -d --skip=100 a.wav |",
        "sox 'a.wav -t wav - |",
        "wavs.ark:17",
    ],
)
def test_a_command_that_makes_other_sound_is_refused_and_none_is_run(tmp_path, monkeypatch, line):
    monkeypatch.chdir(tmp_path)
    write(**{"a.wav": "", "data/wav.scp": f"u1 {line}", "data/text": "u1 one"})
    (fault,) = read("data").faults
    assert "wav.scp, line 1" in fault and "no file" not in fault and not Path("ran").exists()
