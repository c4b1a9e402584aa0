"""The examples in the README and the manual run, and their links lead somewhere."""

import re
import shlex
from pathlib import Path

import matplotlib
import numpy as np
import PIL.Image
import pytest
import tifffile
from skimage import data

from superseg_nb.cli.main import run
from superseg_nb.cli.options import build_parser

matplotlib.use("agg")
ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"(<!-- not run -->\s*)?^``` ?(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def examples(page):
    """(language, code, runnable) for each Python block and each `superseg` command."""
    for skipped, language, code in BLOCK.findall(page.read_text(encoding="utf-8")):
        commands = re.findall(r"^(?:\S*bin/)?superseg (.*)", code.replace("\\\n", ""), re.MULTILINE)
        for piece in {"python": [code], "sh": commands, "bash": commands}.get(language, []):
            yield language, piece, not skipped and not re.search("BSDS500|dinov2", piece)


@pytest.fixture
def readers_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("more").mkdir()
    photo, slide = data.coffee()[::4, ::4], data.immunohistochemistry()[::4, ::4]
    for name, pixels in {
        "photo.jpg": photo,
        "more/cat.jpg": data.chelsea()[::4, ::4],
        "more/rocket.jpg": data.rocket()[::4, ::4],
        "mask.png": np.pad(np.ones((80, 130), bool), 10),
    }.items():
        PIL.Image.fromarray(pixels).save(name)
    tifffile.imwrite("slide.tif", slide)
    tifffile.imwrite("stack.tif", slide.transpose(2, 0, 1), imagej=True, metadata={"axes": "ZYX"})
    place = [(33550, 12, 3, (30.0, 30.0, 0.0)), (33922, 12, 6, (0, 0, 0, 5e5, 4e6, 0))]
    scene = np.dstack([photo, photo[::-1, :, :2]]) * np.uint16(40)
    tifffile.imwrite(
        "scene.tif", scene, photometric="minisblack", planarconfig="contig", extratags=place
    )


@pytest.mark.parametrize("page", [p for p in PAGES if any(examples(p))], ids=lambda page: page.name)
def test_examples_run(page, readers_folder):
    names = {}
    for language, code, runnable in examples(page):
        if language == "python":
            program = compile(code, page.name, "exec")
            if runnable:
                exec(program, names)
        elif "--help" not in (words := shlex.split(code, comments=True)):
            assert build_parser().parse_args(words).command
            assert not runnable or run(words) == 0, code


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_linked_files_exist(page):
    prose = BLOCK.sub("", page.read_text(encoding="utf-8"))
    targets = re.findall(r"\]\((?!\w+:|#)([^)#\s]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
