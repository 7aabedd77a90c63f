import re
from pathlib import Path

from toy_corpus import means, read_rows, write_clip, write_rows


def test_the_tutorials_commands_work(toy, avfuse):
    page = (Path(__file__).parents[2] / "docs/tutorial.md").read_text()
    write_rows("list.csv", read_rows("list.csv"), without=["labels"])
    assert Path("list.csv").read_text().splitlines()[0] in page
    write_clip(toy / "new.mp4", ["two", "one", "three"], audio_codec="aac")
    for line in re.findall(r"^avfuse (.*)", page, re.MULTILINE):
        command, _, target = line.partition(" > ")
        printed = avfuse(command).stdout
        if target:
            # The toy clips are cut to the mouth.
            Path(target).write_text(printed.replace("mouth: detect", "mouth: frame"))
        if command.startswith("recognize"):
            assert printed == "new.mp4\ttwo one three\n"
    assert means("out/mine")["agreement"] > 90
    assert Path("out/mine/figures/accuracy-white.pdf").exists() and Path("grids/new.TextGrid").exists()
