"""Runs that are killed, interrupted or out of disk, and runs that share one OUT."""

import os
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil
import pytest
from toy_corpus import published

KILLS_ITS_WORKER = """
import os, sys
def hook(event, arguments):
    if event == "open" and str(arguments[0]).endswith("ben3.mkv") and "--process-name" in sys.orig_argv:
        os._exit(9)
sys.addaudithook(hook)
"""


def start(line, **options):
    command = [sys.executable, "-m", "avfuse.cli", *line.split(), "toy.yaml", "--out", "new"]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, **options)


def wait_for_results(process, count):
    while process.poll() is None and len(list(Path("new/.avfuse/cache").glob("*"))) < count:
        time.sleep(0.002)
    assert process.poll() is None
    return psutil.Process(process.pid).children(recursive=True)


def assert_ended(processes):
    alive = psutil.wait_procs(processes, timeout=10)[1]
    assert not [process for process in alive if process.status() != psutil.STATUS_ZOMBIE]


@pytest.fixture
def finishes(toy, avfuse):
    """Checks that the same command then gives what an undisturbed run gave."""

    def finishes():
        avfuse("run toy.yaml --out new")
        avfuse("run toy.yaml")
        assert published(toy / "new") == published(toy / "out/toy")

    return finishes


def test_runs_killed_at_seeded_points(finishes):
    total = len(list(Path("out/toy/.avfuse/cache").iterdir()))
    for jobs, count in zip(
        [1, 2, 1, 2, 1], sorted(np.random.default_rng(0).choice(total - 2, 5, False) + 1), strict=True
    ):
        process = start(f"run -j {jobs}")
        workers = wait_for_results(process, count)
        process.kill()
        process.communicate()
        assert_ended(workers)
    finishes()


def test_a_killed_worker_is_replaced(finishes):
    process = start("decode -j 2")
    next(child for child in wait_for_results(process, 8) if "--process-name" in child.cmdline()).kill()
    printed = process.communicate()[1]
    assert process.returncode == 0, printed
    finishes()


def test_a_task_that_keeps_killing_its_worker_is_named(toy):
    Path("sitecustomize.py").write_text(KILLS_ITS_WORKER)
    process = start("prepare -j 2", env=os.environ | {"PYTHONPATH": str(toy)})
    printed = process.communicate()[1]
    assert process.returncode == 1 and "toy: prepare from ben0: its worker died twice" in printed


def test_ctrl_c_stops_the_run_and_its_workers(toy):
    process = start("run -j 2", start_new_session=True)
    workers = wait_for_results(process, 8)
    os.killpg(process.pid, signal.SIGINT)
    printed = process.communicate(timeout=30)[1]
    assert process.returncode == 130 and "Traceback" not in printed, printed
    assert_ended(workers)


def test_a_disk_that_fills_up(finishes):
    process = start("run -j 1", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100_000,) * 2))
    printed = process.communicate()[1]
    assert process.returncode == 1 and "File too large" in printed and "Traceback" not in printed
    finishes()


def test_processes_share_one_out(toy, avfuse):
    processes = [start(f"decode -j 1 --split {split}") for split in "123"]
    assert [(process.communicate(), process.returncode)[1] for process in processes] == [0, 0, 0]
    avfuse("report toy.yaml --out new")
    avfuse("run toy.yaml")
    assert published(toy / "new") == published(toy / "out/toy")


def test_help_and_an_up_to_date_run_load_no_kernels(toy):
    for line, unwanted in (("--help", "numpy|pydantic"), ("run toy.yaml", "numba|matplotlib")):
        command = [sys.executable, "-X", "importtime", "-m", "avfuse.cli", *line.split()]
        printed = subprocess.run(command, capture_output=True, text=True, check=True).stderr
        assert not {line.split()[-1] for line in printed.splitlines()} & set(unwanted.split("|"))
