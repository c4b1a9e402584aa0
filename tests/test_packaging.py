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


@pytest.fixture(scope="module", params=["3.11", "3.12"])
def environment(request, sources, tmp_path_factory):
    if not (python := shutil.which(f"python{request.param}")):
        pytest.skip(f"python{request.param} is not on PATH")
    folder = tmp_path_factory.mktemp("environment")
    call(python, "-m", "venv", folder, PYENV_VERSION=request.param)
    call(folder / "bin/pip", "install", "--no-compile", sources["wheel"])
    yield folder
    shutil.rmtree(folder)


@pytest.mark.parametrize("kind", ["wheel", "sdist", "git"])
def test_an_installation_runs_the_demo(environment, sources, kind, tmp_path):
    call(environment / "bin/pip", "install", "--force-reinstall", "--no-deps", sources[kind])
    package = next(environment.glob("lib/*/site-packages/superseg_nb"))
    installed = set(package.rglob("*"))
    shipped = call("git", "ls-files", "data", "py.typed", cwd=ROOT / "superseg_nb").stdout.split()
    assert len(shipped) > 1 and {package / name for name in shipped} <= installed
    assert not list(package.parent.glob("nbdev*"))

    # The wheel gets a home beneath a plain file, where not even root can write.
    (tmp_path / "file").touch()
    home = tmp_path / ("file/home" if kind == "wheel" else "home")
    places = {"HOME": str(home), "XDG_CACHE_HOME": str(home / "cache")}
    demo = call(environment / "bin/superseg", "demo", cwd=tmp_path, **places)
    assert (tmp_path / "out/demo/coffee.labels.png").exists() and "compiling" in demo.stderr
    assert set(package.rglob("*")) == installed, "the installation must not be written to"
    if kind != "wheel":
        again = call(environment / "bin/superseg", "demo", "--overwrite", cwd=tmp_path, **places)
        assert again.stderr == ""
