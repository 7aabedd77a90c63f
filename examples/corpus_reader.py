"""A reader for clips that each have their text beside them, as SPEAKER/NAME.mp4 and SPEAKER/NAME.txt.

avfuse run custom --plugin examples/corpus_reader.py --set corpus.format=beside --corpus FOLDER
"""

from avfuse.api import Utterance, corpus_reader


@corpus_reader("beside")
def beside(folder, suffix=".mp4"):
    for clip in sorted(folder.glob(f"*/*{suffix}")):
        speaker, text = clip.parent.name, clip.with_suffix(".txt").read_text(encoding="utf-8")
        yield Utterance.of(f"{speaker}_{clip.stem}", text, speaker, audio=clip, video=clip)
