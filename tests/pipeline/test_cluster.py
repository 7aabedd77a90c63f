"""Dask and the job array, on loopback and without Slurm. .ci/slurm runs them on a real one."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from distributed import LocalCluster
from toy_corpus import published

from avfuse.pipeline.engine.cluster.dask_workers import LOOPBACK, _new_keys

EXAMPLE = Path(__file__).parents[2] / "examples/fusion_method.py"
WITH_A_PLUG_IN = f"--plugin {EXAMPLE} --set 'methods=[audio, video, agreement, tuned]'"


def test_dask_over_tls_gives_the_same_bytes(toy, avfuse):
    security, _ = _new_keys(toy)
    quiet = {"dashboard_address": LOOPBACK, "worker_dashboard_address": LOOPBACK, "host": "127.0.0.1"}
    with LocalCluster(
        n_workers=1, threads_per_worker=2, protocol="tls", security=security, **quiet
    ) as cluster:
        profile = f"scheduler: dask\naddress: {cluster.scheduler_address}\n"
        Path("dask.yaml").write_text(profile)
        assert "uses TLS, and has no keys" in avfuse("run toy.yaml --cluster dask.yaml", status=2).stderr
        Path("dask.yaml").write_text(profile + "tls: {ca: cert.pem, cert: cert.pem, key: key.pem}")
        avfuse(f"run toy.yaml --out dask --cluster dask.yaml {WITH_A_PLUG_IN}")
    avfuse(f"run toy.yaml {WITH_A_PLUG_IN}")
    shutil.rmtree("out/toy/earlier")
    assert published(toy / "dask") == published(toy / "out/toy")


def test_without_the_extra_the_error_gives_the_install_command(toy, avfuse, monkeypatch):
    monkeypatch.setitem(sys.modules, "dask_jobqueue", None)
    monkeypatch.delitem(sys.modules, "avfuse.pipeline.engine.cluster.dask_workers")
    assert "pip install '.[cluster]'" in avfuse("run toy.yaml --cluster slurm", status=2).stderr


@pytest.mark.parametrize(
    "line", ['queue: "a; touch made"', 'directives: ["--a\\ntouch made"]', "memory: lots"]
)
def test_a_profiles_text_cannot_become_a_command(toy, avfuse, line):
    Path("profile.yaml").write_text(f"scheduler: slurm-array\n{line}")
    assert "profile.yaml, line 2" in avfuse("run toy.yaml --cluster profile.yaml", status=2).stderr


def test_the_arrays_scripts_give_the_same_results_and_keep_text_as_text(toy, avfuse):
    hostile = "it's $(touch made)"
    avfuse(f"""run toy.yaml --cluster slurm-array --out "{hostile}" --set "description={hostile}" """)
    for script, task in [("prepare", 0), ("splits", 1), ("splits", 2), ("splits", 3), ("gather", 0)]:
        slurm = {"SLURM_ARRAY_TASK_ID": str(task), "SLURM_CPUS_PER_TASK": "1"}
        subprocess.run(
            ["bash", toy / hostile / f"slurm/{script}.sh"], cwd="/", env=os.environ | slurm, check=True
        )
    assert not Path("made").exists()
    assert Path(hostile, "results.csv").read_bytes() == Path("out/toy/results.csv").read_bytes()
    assert published(toy / hostile / "models") == published(toy / "out/toy/models")
