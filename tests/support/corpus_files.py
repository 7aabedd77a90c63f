"""Writing a corpus's files in the working folder, and reading them back as a run does."""

from pathlib import Path

from avfuse.base.errors import AvfuseError
from avfuse.corpus.readers.listing import read_list
from avfuse.corpus.utterances import Corpus
from avfuse.frontend.media_settings import MediaSettings
from avfuse.frontend.reading import read_recordings
from avfuse.pipeline.data.clips import clip_of


def write(**files):
    for name, text in files.items():
        Path(name).parent.mkdir(exist_ok=True, parents=True)
        Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())


def read(path, **settings):
    corpus = Corpus()
    try:
        read_list(Path(path), corpus, ["audio", "video"], False, **settings)
    except AvfuseError as error:
        corpus.faults.append(str(error))
    return corpus


def recordings(corpus, rate=8000, picture_rate=None):
    """Each with its faults."""
    assert corpus.faults == []
    settings = MediaSettings(rate=rate, mouth="frame", ready={}, picture_rate=picture_rate)
    return list(read_recordings(map(clip_of, corpus.utterances), settings, None))


def heard(corpus, rate=8000):
    """The samples of each utterance, on the scale of 16 bits."""
    found = recordings(corpus, rate)
    assert [faults for _, faults in found if faults] == []
    return [recording.sound.samples * 2**15 for recording, _ in found]
