"""Fail unless the package is exactly what the notebooks export, with no module left over."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[1]


def modules(root: Path) -> dict[Path, str]:
    """The text of each exported module under `root`."""
    paths = (root / "superseg_nb").rglob("*.py")
    return {
        path.relative_to(root): path.read_text(encoding="utf-8")
        for path in paths
        if path.name not in ("__init__.py", "_modidx.py")
    }


def differences(root: Path) -> list[str]:
    """One line for each module that a fresh export would add, change or not produce."""
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder)
        shutil.copytree(root / "nbs", copy / "nbs", symlinks=True)
        shutil.copy(root / "pyproject.toml", copy)
        (copy / "superseg_nb").mkdir()
        shutil.copy(root / "superseg_nb" / "__init__.py", copy / "superseg_nb")
        export = Path(sys.executable).with_name("nbdev-export")
        subprocess.run([export], cwd=copy, check=True, env=os.environ | {"PYTHONPATH": folder})
        fresh, committed = modules(copy), modules(root)
    return [
        f"{path}: " + ("differs from its notebook" if path in fresh else "has no notebook")
        for path in sorted(fresh.keys() | committed.keys())
        if fresh.get(path) != committed.get(path)
    ]


if __name__ == "__main__":
    sys.exit("\n".join(differences(ROOT)) or 0)
