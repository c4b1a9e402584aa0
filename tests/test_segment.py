"""`segment`, as a user calls it."""

import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from skimage import data, io, measure, segmentation, transform

import superseg_nb as ss
from superseg_nb.evaluation.benchmark import evaluate
from superseg_nb.evaluation.scenes import make_scene

PHOTO = data.chelsea()[::2, ::2]


def assert_well_formed(result, valid):
    labels = result.labels
    assert labels.dtype == np.int32 and np.array_equal(labels > 0, valid)
    assert measure.label(labels, connectivity=1).max() == labels.max()
    assert (np.diff(np.bincount(labels.ravel())[1:]) <= 0).all()
    for values in (result.uncertainty, result.boundary):
        assert values.dtype == np.float32 and 0 <= values.min() <= values.max() <= 1


@given(
    st.integers(0, 2**32 - 1),
    st.integers(1, 50),
    st.integers(1, 50),
    st.sampled_from([1, 2, 3, 7]),
    st.sampled_from([0, 0.05, 0.6]),
    st.booleans(),
)
def test_any_small_image_gives_connected_regions(seed, height, width, bands, holes, calibrated):
    rng = np.random.default_rng(seed)
    image = rng.integers(0, 3, (height, width, bands)).cumsum(axis=0).astype(np.uint8)
    mask = rng.uniform(size=(height, width)) >= holes
    mask[0, 0] = True
    result = ss.segment(image, mask=mask, channel_axis=2, calibrated=calibrated)
    assert_well_formed(result, mask)
    assert result.cut(level=1).max() == measure.label(mask, connectivity=1).max()


@pytest.mark.parametrize("zoom", [1, 6])
def test_cuts_are_exact_nested_and_connected(zoom):
    image = transform.rescale(PHOTO, zoom, channel_axis=2)
    mask = np.ones(image.shape[:2], bool)
    mask[:, 101] = False
    result = ss.segment(image, mask=mask, n_segments=7)
    assert_well_formed(result, mask)
    assert result.labels.max() == 7
    coarse, fine = result.cut(n_segments=2), result.cut(n_segments=90)
    assert measure.label(fine, connectivity=1).max() == fine.max() == 90
    assert len(np.unique(fine * 3 + coarse)) == 91
    with pytest.raises(ValueError, match="n_segments=1 .* 2 islands"):
        result.cut(n_segments=1)


@pytest.mark.parametrize(
    "options", [{}, {"calibrated": False}, {"method": "paper"}, {"method": "classes"}]
)
@pytest.mark.parametrize("shape", [(1, 1), (1, 1, 3), (60, 80, 3), (900, 1200)])
def test_a_constant_image_is_one_region(shape, options):
    result = ss.segment(np.full(shape, 90, np.uint8), **options)
    assert (result.labels == 1).all() and result.uncertainty.max() < 1e-3


def test_threads_dtype_and_masked_values_change_nothing():
    mask = np.hypot(*(np.indices(PHOTO.shape[:2]) - 70)) > 30
    expected = ss.segment(PHOTO, mask=mask, n_jobs=1)
    for image in (
        PHOTO / 255,
        PHOTO.astype(np.uint16) * 257,
        np.where(mask[..., None], PHOTO, 1e9),
    ):
        found = ss.segment(image, mask=mask, n_jobs=2)
        assert np.array_equal(found.labels, expected.labels)
        assert np.array_equal(found.uncertainty, expected.uncertainty)
    assert not np.array_equal(ss.segment(PHOTO, mask=mask, seed=1).boundary, expected.boundary)


def test_outlines_are_doubted_alike_in_the_map_the_table_and_the_files(tmp_path):
    result = ss.segment(PHOTO)
    edge = segmentation.find_boundaries(result.labels)
    plain = result.atom_uncertainty[result.atoms - 1]
    assert np.array_equal(result.uncertainty > plain, edge)
    means = ndimage.mean(result.uncertainty, result.labels, result.table().label)
    assert np.allclose(result.table().uncertainty, means)
    paths = result.save(tmp_path)
    assert np.array_equal(ss.load_result(tmp_path).uncertainty, result.uncertainty)
    assert np.allclose(io.imread(paths["uncertainty"]) / 255, result.uncertainty, atol=0.002)
    assert ss.segment(data.horse()).uncertainty.max() < result.uncertainty[edge].mean()


def test_a_chessboard_keeps_its_squares():
    board = data.checkerboard()
    squares = measure.label((board > 127) + 1, connectivity=1)
    assert ss.scores(ss.segment(board).labels, [squares]).covering > 0.95


def test_a_border_seen_only_in_own_features_is_found():
    rng = np.random.default_rng(0)
    disk = np.hypot(*(np.indices((160, 160)) - 80)) < 50
    image, depth = rng.normal(100, 5, (160, 160, 3)), disk + rng.normal(0, 0.05, disk.shape)
    assert ss.scores(ss.segment(image, features=depth[..., None]).labels, [disk]).covering > 0.95
    assert ss.scores(ss.segment(image).labels, [disk]).covering < 0.7


@pytest.mark.parametrize("side, n_superpixels", [(14, None), (30, 8000)])
def test_every_patch_of_a_colour_chart_is_kept(side, n_superpixels):
    colours = np.random.default_rng(0).integers(0, 256, (side, side, 3), np.uint8)
    truth = np.arange(side**2).reshape(side, side).repeat(24, 0).repeat(24, 1)
    result = ss.segment(colours.repeat(24, 0).repeat(24, 1), n_superpixels=n_superpixels)
    assert ss.scores(result.labels, [truth]).covering > 0.95


def test_five_textures_are_told_apart():
    scenes = [make_scene("mosaic", seed=seed) for seed in range(6)]
    found = [ss.scores(ss.segment(image, n_segments=5).labels, [truth]) for image, truth in scenes]
    assert np.mean(found, axis=0)[0] > 0.92


def test_sampling_is_recorded_and_claims_no_convergence():
    result = ss.segment(PHOTO, n_superpixels=100, inference="dram")
    assert_well_formed(result, np.ones(PHOTO.shape[:2], bool))
    assert result.settings["inference"] == "dram" and result.verdict is None


@pytest.mark.slow
def test_checked_chains_give_a_verdict_on_every_mixture(monkeypatch):
    monkeypatch.setattr("superseg_nb.methods.consensus.mixtures.N_COMPONENTS", (2, 5))
    monkeypatch.setattr("superseg_nb.methods.consensus.measure.N_COMPONENTS", (2, 5))
    verdict = ss.segment(PHOTO, n_superpixels=100, inference="converged").verdict
    assert sum(int(case.split(" of 4 mixtures")[0]) for case in verdict.split("; ")) == 4


@pytest.mark.parametrize(
    "options, named",
    [
        ({"method": "kmeans"}, "method"),
        ({"n_components": 4}, "n_components"),
        ({"radius": 2}, "radius"),
        ({"select": "bic"}, "select"),
        ({"family": "gaussian"}, "family"),
        ({"method": "paper", "n_segments": 4}, "n_segments"),
        ({"method": "classes", "calibrated": False}, "calibrated"),
        ({"method": "paper", "n_components": 3, "select": "bic"}, "select"),
        ({"method": "paper", "features": "dinov2"}, "features"),
        ({"features": "resnet"}, "features"),
        ({"features": np.zeros((3, 3))}, "features"),
        ({"n_segments": 0}, "n_segments"),
        ({"n_segments": 2.5}, "n_segments"),
        ({"n_segments": 10**7}, "n_segments"),
        ({"calibrated": "no"}, "calibrated"),
        ({"inference": "nuts"}, "inference"),
        ({"seed": -1}, "seed"),
        ({"n_jobs": 0}, "n_jobs"),
    ],
)
def test_a_bad_argument_is_named(options, named):
    with pytest.raises((ValueError, TypeError), match=named):
        ss.segment(PHOTO[:40, :40], **options)


def test_the_shipped_weights_beat_gpb_on_validation_photographs(bsds500):
    found = evaluate(bsds500, split="val", limit=25, n_jobs=1, progress=False).default.ods()
    untrained = evaluate(bsds500, split="val", limit=25, n_jobs=1, progress=False, calibrated=False)
    assert found.voi < min(1.655, untrained.default.ods().voi - 0.1) and found.covering > 0.587


def test_the_default_method_imports_nothing_heavy():
    script = (
        "import sys, numpy, superseg_nb; superseg_nb.segment(numpy.eye(30));"
        "print({'sklearn', 'skimage', 'matplotlib', 'pandas', 'arviz', 'torch'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


@pytest.mark.parametrize(("side", "least_pri"), [(600, 0.83), (1500, 0.85)])
def test_a_shrunk_image_spends_no_region_on_a_speck(side, least_pri):
    found = []
    for pixels, truth in (make_scene("mosaic", seed=seed) for seed in range(4)):
        labels = ss.segment(transform.resize(pixels, (side, side), order=3), n_segments=5).labels
        found.append(ss.scores(labels, [transform.resize(truth, (side, side), order=0)]).pri)
    assert np.mean(found) > 0.9 and min(found) > least_pri
    photo = ss.segment(transform.resize(data.coffee(), (side, 3 * side // 2), order=3))
    for labels in (photo.labels, photo.cut(n_segments=5)):
        assert np.bincount(labels.ravel())[1:].min() > labels.size / 5000


@pytest.mark.parametrize("n_superpixels", [None, 6000, 16000])
def test_small_blurred_objects_are_kept_with_any_number_of_superpixels(n_superpixels):
    rng, (y, x) = np.random.default_rng(0), np.indices((480, 480))
    nuclei = np.hypot(y % 80 - 37, x % 60 - 26) < 8
    slide = rng.poisson(ndimage.gaussian_filter(150.0 * nuclei, 1.5) + 10)
    labels = ss.segment(slide, n_superpixels=n_superpixels).labels
    assert len(set(labels[37::80, 26::60].ravel()) - {1}) == 48 and labels.max() < 55
