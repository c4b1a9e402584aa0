"""What is committed installs as a wheel, an sdist and from git, and runs away from the checkout."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow
ROOT = Path(__file__).parents[1]
CLEAN = {
    key: value for key, value in os.environ.items() if not key.startswith(("PYTHONPATH", "NUMBA"))
}


def call(*words, cwd=None, **variables):
    done = subprocess.run(words, cwd=cwd, env=CLEAN | variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    clone = tmp_path_factory.mktemp("clone")
    call("git", "clone", ROOT, clone)
    call(sys.executable, "-m", "build", clone)
    wheel, sdist = (next(clone.glob(f"dist/*.{suffix}")) for suffix in ("whl", "tar.gz"))
    return {"wheel": wheel, "sdist": sdist, "git": f"git+{clone.as_uri()}"}


@pytest.fixture(scope="module")
def environment(sources, tmp_path_factory):
    folder = tmp_path_factory.mktemp("environment")
    call(sys.executable, "-m", "venv", folder)
    call(folder / "bin/pip", "install", "--no-compile", sources["wheel"])
    return folder


@pytest.mark.parametrize("kind", ["wheel", "sdist", "git"])
def test_an_installation_runs_the_demo(environment, sources, kind, tmp_path):
    shutil.rmtree(package := next(environment.glob("lib/*/site-packages/superseg_nb")))
    options = ("--force-reinstall", "--no-deps", "--no-compile")
    call(environment / "bin/pip", "install", *options, sources[kind])
    if kind == "wheel":  # read-only: a plain file in a folder's place stops even root
        (tmp_path / "home").touch()
        for folder in (package, *package.glob("**/[a-z]*/")):
            (folder / "__pycache__").touch()
    installed = set(package.rglob("*"))
    kinds = ("*.npz", "*.json", "py.typed")
    shipped = call("git", "ls-files", *kinds, cwd=ROOT / "superseg_nb").stdout.split()
    assert len(shipped) > 1 and {package / name for name in shipped} <= installed
    assert not list(package.parent.glob("nbdev*"))

    home = tmp_path / "home"
    places = {"HOME": str(home), "XDG_CACHE_HOME": str(home / "cache")}
    demo = call(environment / "bin/superseg", "demo", cwd=tmp_path, **places)
    assert (tmp_path / "out/demo/coffee.labels.png").exists() and "compiling" in demo.stderr
    if kind == "wheel":
        assert set(package.rglob("*")) == installed
    else:
        again = call(environment / "bin/superseg", "demo", "--overwrite", cwd=tmp_path, **places)
        assert again.stderr == ""
