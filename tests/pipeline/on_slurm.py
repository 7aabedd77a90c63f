"""Both cluster routes on a real Slurm. Only .ci/slurm runs this, in a network of its own."""

import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from toy_corpus import published

PROFILE = "scheduler: slurm\nworkers: 2\nmemory: 2GB\nhost: 127.0.0.1\n"
KILLS_ITS_WORKER = """
import os, sys
sys.addaudithook(lambda event, given: event == "open" and str(given[0]).endswith("ben3.mkv") and os._exit(9))
"""


@pytest.fixture(autouse=True)
def local_run(toy, avfuse):
    avfuse("run toy.yaml")
    Path("slurm.yaml").write_text(PROFILE)
    yield
    wait_until(lambda: not jobs())
    assert not list(toy.rglob("key.pem"))


def jobs():
    return subprocess.check_output(["squeue", "--noheader", "--format=%i"], text=True).split()


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def start(stage="run"):
    command = [
        sys.executable,
        "-m",
        "avfuse.cli",
        stage,
        "toy.yaml",
        "--out",
        "new",
        "--cluster",
        "slurm.yaml",
    ]
    return subprocess.Popen(command, stderr=subprocess.PIPE, text=True)


def is_at_work():
    return len(list(Path("new/.avfuse/cache").glob("*"))) > 6


def test_dask_workers_outlive_a_cancelled_job(toy):
    process = start()
    wait_until(is_at_work)
    (key,) = Path("new").rglob("key.pem")
    assert key.parent.stat().st_mode & 0o077 == 0
    listening = [c for c in psutil.net_connections("tcp") if c.status == psutil.CONN_LISTEN]
    assert listening and not [
        (c.laddr, psutil.Process(c.pid).cmdline()) for c in listening if c.laddr.ip != "127.0.0.1"
    ]
    first = jobs()
    subprocess.run(["scancel", *first], check=True)
    printed = process.communicate(timeout=240)[1]
    assert process.returncode == 0 and "Traceback" not in printed, printed
    assert len(list(Path("new/.avfuse/logs").glob("worker-*"))) > len(first)
    assert published(toy / "new") == published(toy / "out/toy")


def test_sigterm_leaves_no_jobs_and_no_keys():
    process = start()
    wait_until(is_at_work)
    process.terminate()
    printed = process.communicate(timeout=60)[1]
    assert process.returncode == 130 and "Traceback" not in printed, printed


def test_a_task_that_keeps_killing_its_worker_is_named():
    Path("hook").mkdir()
    Path("hook/sitecustomize.py").write_text(KILLS_ITS_WORKER)
    Path("slurm.yaml").write_text(f"{PROFILE}setup: export PYTHONPATH=hook")
    process = start("prepare")
    printed = process.communicate(timeout=240)[1]
    assert process.returncode == 1 and "prepare from ben0: its worker died twice" in printed, printed


def test_a_job_that_slurm_refuses_is_an_error():
    Path("slurm.yaml").write_text(f"{PROFILE}queue: absent")
    process = start()
    printed = process.communicate(timeout=60)[1]
    assert process.returncode == 1 and "nvalid partition" in printed and "Traceback" not in printed, printed


def test_the_job_array(toy, avfuse):
    Path("array.yaml").write_text("scheduler: slurm-array\nmemory: 2GB")
    submit = avfuse("run toy.yaml --out new --cluster array.yaml").stdout.strip()
    subprocess.run(f"{submit} --wait", shell=True, check=True, timeout=240)
    results = {name: content for name, content in published(toy / "new").items() if "slurm/" not in name}
    assert results == published(toy / "out/toy")
