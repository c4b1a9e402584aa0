"""The optional DINOv2 features, with the real model."""

import os
import subprocess
import sys
from importlib.util import find_spec

import numpy as np
import pytest
from skimage import data, transform

import superseg_nb as ss

PHOTO = data.astronaut()[::2, ::2]
needs_extra = pytest.mark.skipif(not find_spec("transformers"), reason='pip install ".[deep]"')


def run(*lines, **variables):
    script = ";".join([*lines, "from superseg_nb.cli.main import main", "raise SystemExit(main())"])
    command = [
        sys.executable,
        "-c",
        script,
        "segment",
        "in.png",
        "--features",
        "dinov2",
        "-o",
        "out",
    ]
    return subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)


@pytest.fixture
def in_folder_with_photo(tmp_path, monkeypatch):
    from PIL import Image

    Image.fromarray(PHOTO).save(tmp_path / "in.png")
    monkeypatch.chdir(tmp_path)


def test_without_the_extra_the_error_gives_the_command(in_folder_with_photo):
    done = run("import sys", "sys.modules['torch'] = None")
    assert done.returncode and 'pip install ".[deep]"' in done.stderr
    assert "Traceback" not in done.stderr


def test_many_bands_must_be_narrowed_to_three():
    with pytest.raises(ValueError, match="three"):
        ss.segment(np.zeros((40, 40, 5)), features="dinov2")


@needs_extra
@pytest.mark.slow
def test_offline_with_no_model_is_said_plainly(in_folder_with_photo, tmp_path):
    done = run(HF_HUB_OFFLINE="1", HF_HOME=str(tmp_path), HF_HUB_CACHE=str(tmp_path))
    assert done.returncode and "cannot be downloaded" in done.stderr
    assert "Traceback" not in done.stderr


@needs_extra
@pytest.mark.slow
def test_a_folder_gives_the_same_labels_as_the_name(tmp_path, monkeypatch):
    from transformers import Dinov2Model

    expected = ss.segment(PHOTO, features="dinov2").labels
    Dinov2Model.from_pretrained("facebook/dinov2-small").save_pretrained(tmp_path)
    monkeypatch.setenv("SUPERSEG_DINOV2", str(tmp_path))
    assert np.array_equal(ss.segment(PHOTO, features="dinov2").labels, expected)
    assert not np.array_equal(ss.segment(PHOTO).labels, expected)


@needs_extra
@pytest.mark.slow
def test_weights_saved_in_half_precision_are_run_in_single(tmp_path, monkeypatch):
    from transformers import Dinov2Model

    model, boundaries = Dinov2Model.from_pretrained("facebook/dinov2-small"), []
    for name in ("half", "float"):
        getattr(model, name)().save_pretrained(tmp_path / name)
        monkeypatch.setenv("SUPERSEG_DINOV2", str(tmp_path / name))
        boundaries.append(ss.segment(PHOTO, features="dinov2").boundary)
    assert np.array_equal(*boundaries)


@needs_extra
@pytest.mark.slow
@pytest.mark.parametrize("options", [{}, {"method": "classes", "n_components": 4}])
def test_grey_large_and_masked(options):
    image = transform.rescale(PHOTO.mean(axis=2), 4)
    mask = np.hypot(*(np.indices(image.shape) - 512)) < 450
    first, second = (
        ss.segment(np.where(mask, image, fill), mask=mask, features="dinov2", **options).labels
        for fill in (0, 1e6)
    )
    assert np.array_equal(first, second) and np.array_equal(first > 0, mask) and first.max() > 2


@needs_extra
@pytest.mark.slow
@pytest.mark.parametrize("method", ["consensus", "classes"])
def test_a_constant_image_is_one_region(method):
    image = np.full((50, 60, 3), [9, 90, 200], np.uint8)
    assert (ss.segment(image, features="dinov2", method=method).labels == 1).all()


@needs_extra
@pytest.mark.slow
def test_borders_follow_pixels_and_not_patches():
    disk = np.hypot(*(np.indices((300, 300)) - 147.3)) < 93
    image = np.where(disk[..., None], [200, 60, 40], [40, 90, 160])
    labels = ss.segment(
        image + np.random.default_rng(0).normal(0, 3, image.shape), features="dinov2"
    ).labels
    assert np.array_equal(labels == 2, disk)


@needs_extra
@pytest.mark.slow
def test_deep_features_help_on_validation_photographs(bsds500):
    from superseg_nb.evaluation.benchmark import evaluate

    plain, deep = (
        evaluate(bsds500, split="val", limit=25, n_jobs=1, progress=False, **options).default.ods()
        for options in ({}, {"features": "dinov2"})
    )
    assert deep.voi < plain.voi - 0.03
