"""The linked commands, and work on several cores."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from htk_toy import SENTENCES, write_frames, write_task

from avfuse.htk.common import cores

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="workers are forked only on Linux")
pytestmark = pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")


def test_linked_commands_run_a_script(run):
    write_task()
    run("--link 'my bin'")
    run("--link 'my bin'")
    path = {"PATH": f"{Path('my bin').absolute()}{os.pathsep}{os.environ['PATH']}"}
    script = "HParse loop.gram net && HSGen -n 3 net dict && HParse gone net"
    done = subprocess.run(["sh", "-c", script], env=os.environ | path, capture_output=True, text=True)
    assert (done.returncode, len(done.stdout.splitlines())) == (1, 3)
    assert done.stderr == "error: gone: No such file or directory.\n"


def test_linking_replaces_no_other_program(run):
    Path("out/HVite").write_text("the real one")
    assert "out/HVite: this exists" in run("--link out", status=1).stderr
    assert [path.read_text() for path in Path("out").iterdir()] == ["the real one"]


def use_cores(monkeypatch, count):
    monkeypatch.setattr(cores, "allowed_cores", lambda: count)
    monkeypatch.setattr(cores, "LEAST_WORK", 1e-9)


@on_linux
@pytest.mark.parametrize(
    "line",
    ["HERest -T 1 -I words.mlf -M out -s out/stats", "HVite -T 1 -a -m -I words.mlf -i out/rec.mlf"],
)
def test_any_number_of_cores_gives_the_same_bytes(line, run, monkeypatch):
    write_task(sentences=SENTENCES * 45)
    write_frames("u200.htk", [[0, 0, 0]])
    line += f" -H models.mmf -S all.scp {'dict' * line.startswith('HVite')} list"
    results = []
    for count in (1, 3):
        use_cores(monkeypatch, count)
        result = run(line)
        results.append(
            (result.stdout, result.stderr, [path.read_bytes() for path in sorted(Path("out").iterdir())])
        )
    assert results[0] == results[1] and "u200.htk: left out" in results[0][1]

    Path("u150.htk").unlink()
    assert run(line, status=1).stderr.endswith("error: u150.htk: No such file or directory.\n")


@on_linux
def test_shards_are_shared_out_and_a_lost_worker_is_an_error(monkeypatch):
    use_cores(monkeypatch, 3)
    parent = os.getpid()
    found = list(cores.by_shards(lambda shard: (shard[0], os.getpid()), range(8), 1))
    assert [item for item, _ in found] == list(range(8)) and len({process for _, process in found}) == 3
    with pytest.raises(cores.AvfuseError, match="a worker was killed"):
        list(cores.by_shards(lambda _: os.getpid() == parent or os._exit(1), range(8), 1))
