"""What a long task shows while it runs."""

import io
import sys
import time

from avfuse.base.progress import counting, listening
from avfuse.cli import messages
from avfuse.pipeline.engine import store


def test_a_log_says_what_is_running_before_any_task_is_done(avfuse, toy, monkeypatch):
    monkeypatch.setattr(messages, "SECONDS_BETWEEN_LOG_LINES", 0.002)
    monkeypatch.setattr(store, "SECONDS_BETWEEN_NOTES", 0)
    said = avfuse("decode toy.yaml --split 1 --set train.passes=30").stderr
    assert "train: 0 of " in said and "toy: train split 1 (pass " in said
    assert "toy: decode split 1, clean (utterance " in said
    assert not store.Store(toy / "out/toy").running()


def test_a_terminal_shows_the_task_as_plain_text(monkeypatch):
    screen = io.StringIO()
    screen.isatty = lambda: True
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.setenv("TERM", "xterm")
    with messages.Terminal().progress("train", 1, lambda: ["[/odd] split 1 (pass 3)"]):
        deadline = time.monotonic() + 10
        while "pass 3" not in screen.getvalue() and time.monotonic() < deadline:
            time.sleep(0.05)
    assert "[/odd] split 1 (pass 3)" in screen.getvalue()


def test_only_a_listener_hears_the_count():
    heard = []
    with listening(heard.append):
        assert list(counting("ab", "letter")) == ["a", "b"]
    list(counting("c", "letter"))
    assert heard == ["letter 1 of 2", "letter 2 of 2"]
