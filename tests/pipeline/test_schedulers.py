"""Worker jobs on mock schedulers, on loopback."""

import os
import re
import subprocess
import sys
import time
from pathlib import Path

import mock_scheduler
import pytest
from toy_corpus import published

from avfuse.pipeline.engine.cluster import worker_jobs
from avfuse.pipeline.engine.cluster.profile import Profile
from avfuse.pipeline.engine.cluster.schedulers import Scheduler

PREPARE = "prepare toy.yaml --out new --cluster site.yaml"


@pytest.fixture
def site(toy, monkeypatch):
    """Installs a scheduler and writes its profile. Afterwards no job and no key may be left."""
    folder = toy / "scheduler"

    def site(scheduler, more=""):
        mock_scheduler.install(folder, scheduler)
        monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
        Path("site.yaml").write_text(f"scheduler: {scheduler}\nworkers: 1\nhost: 127.0.0.1\n{more}")
        return folder

    monkeypatch.setattr(worker_jobs, "SECONDS_BETWEEN_QUERIES", (0.05, 0.1))
    yield site
    left = mock_scheduler.running(folder)
    for job in left:
        mock_scheduler.kill(folder, job)
    assert not left and not list(toy.rglob("key.pem"))


def submitted(folder):
    return len(list(folder.glob("*.sh")))


@pytest.mark.parametrize(("scheduler", "cores"), [("slurm", 2), ("lsf", 1)])
def test_a_lost_job_is_replaced(site, toy, avfuse, scheduler, cores):
    folder = site(scheduler, f"cores: {cores}")
    command = [sys.executable, "-m", "avfuse.cli", *PREPARE.replace("prepare", "train").split()]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            while process.poll() is None and not list(Path("new/.avfuse/cache").glob("*")):
                time.sleep(0.01)
            mock_scheduler.kill(folder, "101")
            printed = process.communicate(timeout=240)[1]
        finally:
            process.terminate()
    assert process.returncode == 0 and "Job 101 was lost, and is replaced" in printed, printed
    assert submitted(folder) == 2 and published(toy / "new/models") == published(toy / "out/toy/models")


def test_a_job_that_dies_once_before_it_connects_is_replaced(site, avfuse):
    folder = site("pbs", "setup: ['mkdir tried && exit 1']")
    assert "Job 101 ended before it connected, and is replaced" in avfuse(PREPARE).stderr
    assert submitted(folder) == 2


@pytest.mark.parametrize("death", ["exit 1", "kill -9 $$"])
def test_jobs_that_keep_dying_fail_the_run_with_their_log(site, avfuse, death):
    folder = site("sge", f"cores: 2\nsetup: [echo no module python, {death}]")
    printed = avfuse(f"{PREPARE} -j 2", status=1).stderr
    assert re.search(r"Its log is .*worker-.*log:\n  no module python\n", printed)
    assert submitted(folder) == 2 * worker_jobs.MOST_FALSE_STARTS


@pytest.mark.parametrize("scheduler", mock_scheduler.SCHEDULERS)
def test_jobs_that_vanish_from_the_queue_fail_the_run(site, avfuse, scheduler):
    (site(scheduler) / "drop").touch()
    assert "it never started" in avfuse(PREPARE, status=1).stderr


def test_a_job_may_wait_in_the_queue(site, avfuse):
    folder = site("sge", "setup: sleep 1")
    avfuse(PREPARE)
    assert submitted(folder) == 1


def test_a_refusal_is_shown(site, avfuse):
    (site("lsf") / "refuse").touch()
    assert "no such queue" in avfuse(PREPARE, status=1).stderr


@pytest.mark.parametrize(
    ("scheduler", "line"),
    [
        ("pbs", "7.head1  avfuse  me  00:00:01 C workq"),
        ("sge", "  7 0.5 avfuse me Eqw 01/01/2027 10:00:00 1"),
        ("lsf", "7  me  EXIT  q1  a  b"),
        ("slurm", "7 PENDING launch failed requeued held"),
    ],
)
def test_a_listed_job_that_will_never_run_is_not_alive(site, scheduler, line):
    _, listing, *_, living = mock_scheduler.SCHEDULERS[scheduler]
    (site(scheduler) / listing).write_text(f"#!/bin/sh\necho 'Job ID\n{line}\n{living.format(8)}'")
    assert Scheduler(Profile(scheduler=scheduler)).alive() == {"8"}


def header(scheduler, **keys):
    script = Scheduler(Profile(scheduler=scheduler, **keys)).script("tls://127.0.0.1:1", "job1", [])
    assert script.startswith("#!/bin/bash\n")
    return set(re.findall(r"^#(?:\$|[A-Z]+) (.*)", script, re.MULTILINE))


@pytest.mark.parametrize(
    ("scheduler", "wanted"),
    [
        ("slurm", {"--cpus-per-task=4", "--mem=8G", "-t 04:00:00"}),
        ("pbs", {"-l select=1:ncpus=4:mem=8192MB", "-l walltime=04:00:00", "-S /bin/bash"}),
        ("sge", {"-pe smp 4", "-l h_vmem=2048M", "-l h_rt=04:00:00", "-S /bin/bash"}),
        ("lsf", {"-n 4", '-R "span[hosts=1]"', "-M 8590", '-R "rusage[mem=8590]"', "-W 04:00"}),
    ],
)
def test_headers_request_cores_memory_time_and_a_shell(scheduler, wanted, tmp_path, monkeypatch):
    (tmp_path / "lsf.conf").write_text("LSF_UNIT_FOR_LIMITS=MB\n")
    monkeypatch.setenv("LSF_ENVDIR", str(tmp_path))
    assert wanted <= header(scheduler, cores=4, memory="8GB")


def test_a_sites_own_names_take_the_place_of_ours():
    assert not re.search("smp|h_vmem", str(header("sge", cores=2, directives=["-pe mp 2", "-l mem_free=1G"])))
    torque = header("pbs", directives=["-l nodes=1:ppn=1"])
    assert "-l mem=4096mb" in torque and "select" not in str(torque)


@pytest.mark.parametrize(
    ("scheduler", "given", "wanted"),
    [
        ("lsf", "01:59:30", "-W 02:00"),
        ("lsf", "4:30", "-W 4:30"),
        ("sge", "1-02:00:00", "-l h_rt=26:00:00"),
        ("slurm", "1-12", "-t 1-12"),
    ],
)
def test_a_walltime_is_spelled_as_the_scheduler_takes_it(scheduler, given, wanted):
    assert wanted in header(scheduler, walltime=given)


def test_a_walltime_that_could_mean_two_things_is_refused(site, avfuse):
    site("sge", "walltime: '04:00'")
    assert 'does not take the walltime "04:00"' in avfuse(PREPARE, status=2).stderr
