"""An installed copy is complete, and works outside the checkout. No network is used."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from support import ROOT

pytestmark = pytest.mark.slow

NOT_SHIPPED = {"benchmarks", "build", "dist", "docs", "examples", "tests"}
OFFLINE = ("--no-build-isolation", "--no-deps", "--no-index", "--no-cache-dir", "--quiet")
JOB = """
import api, storage
from pyspark import SparkContext

def origin():
    import minispark
    return minispark.__file__

sc = SparkContext()
print(sc.range(4).map(api.pair).reduceByKey(storage.merge).sortByKey().collect())
print(origin())
print(sc.range(1).map(lambda _: origin()).first())
"""


def run(*command, cwd=None, **variables):
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("GIT_", "PYTHONPATH"))}
    done = subprocess.run(
        command, cwd=cwd, env=inherited | variables, capture_output=True, text=True, timeout=100
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def pip(command, *arguments):
    pytest.importorskip("pip")
    return run(sys.executable, "-m", "pip", command, *OFFLINE, *arguments)


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A copy, since a build leaves files in its source."""
    copy = tmp_path_factory.mktemp("source") / "any-name"
    litter = shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build", "dist", "venv")
    return Path(shutil.copytree(ROOT, copy, ignore=litter))


@pytest.fixture(scope="module")
def wheel(source, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    pip("wheel", "--wheel-dir", folder, shutil.copytree(source, folder / "source"))
    (built,) = folder.glob("*.whl")
    return built


def check_install(requirement, folder):
    target, job = folder / "installed", folder / "job"
    pip("install", "--target", target, requirement)
    job.mkdir()
    (job / "job.py").write_text(JOB)
    (job / "api.py").write_text("def pair(n): return n % 2, n")
    (job / "storage.py").write_text("def merge(a, b): return a + b")
    for master in ("local[2]", "local-cluster[2,1,512]"):
        command = (target / "bin/minispark-submit", "--master", master, "job.py")
        output = run(*command, cwd=job, PYTHONPATH=str(target))
        assert output.splitlines() == ["[(0, 2), (1, 4)]", *[f"{target}/minispark/__init__.py"] * 2]


def test_the_wheel_has_every_source_and_asset_and_nothing_beside_minispark(source, wheel):
    files = [path.relative_to(source) for path in source.rglob("*") if path.is_file()]
    wanted = {
        f"minispark/{path}"
        for path in files
        if path.parts[0] not in NOT_SHIPPED
        and (len(path.parts) > 1 or path.suffix in (".py", ".typed"))
    }
    assert {"minispark/py.typed", "minispark/configs/laptop.conf"} <= wanted
    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if ".dist-info/" not in name} == wanted


def test_a_job_with_its_own_api_and_storage_modules_runs_on_the_wheel(wheel, tmp_path):
    check_install(wheel, tmp_path)


@pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")
def test_the_same_job_runs_on_an_install_from_a_git_url(source, tmp_path):
    repository = shutil.copytree(source, tmp_path / "repository")
    shutil.copy(ROOT / ".gitignore", repository)
    author = ("-c", "user.name=Test", "-c", "user.email=test@example.invalid")
    for step in (("init",), ("add", "."), (*author, "commit", "--message", "Everything")):
        run("git", *step, cwd=repository)
    check_install(f"git+file://{repository}", tmp_path)
