"""HCopy, and the whole of the HTK Book's tutorial, with avfuse's commands and with HTK's."""

import wave
from pathlib import Path

from avfuse.features.sound import read_sound
from avfuse.htk.formats.labels import Label, format_mlf

SCRIPT = Path(__file__).with_name("tutorial") / "run.sh"
RATE = 16_000


def write_data(corpus: Path, folder: Path) -> None:
    """Every other sentence is for training."""
    (folder / "wav").mkdir(parents=True)
    entries = []
    for video in sorted(corpus.glob("s1/*.mp4")):
        with wave.open(str(folder / "wav" / f"s1_{video.stem}.wav"), "wb") as sound:
            sound.setparams((1, 2, RATE, 0, "NONE", ""))
            sound.writeframes((read_sound(video, RATE).clip(-2, 2) * 16383).astype("<i2").tobytes())
        words = (corpus / "alignments/s1" / f"{video.stem}.align").read_text().split()[2::3]
        entries.append(
            (f"*/s1_{video.stem}.lab", [Label(word) for word in words if word not in ("sil", "sp")])
        )
    (folder / "words.mlf").write_text(format_mlf(entries))
    for side, some in {"train": entries[::2], "test": entries[1::2]}.items():
        (folder / f"{side}.txt").write_text("".join(f"{Path(name).stem}\n" for name, _ in some))
