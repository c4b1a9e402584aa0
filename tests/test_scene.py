"""Superpixels and atoms: connected, true to edges, and blind to dtype and masked values."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from skimage import data, measure, segmentation

from superseg_nb.core.image import as_image
from superseg_nb.evaluation.adherence import adherence
from superseg_nb.evaluation.datasets import load_dataset
from superseg_nb.io.read import read_image
from superseg_nb.pipeline.scene import paper_table, prepare
from superseg_nb.superpixels.adjacency import adjacency
from superseg_nb.superpixels.slico import slico, superpixels

SMALL = data.chelsea()[::2, ::2]
LARGE = data.hubble_deep_field()[:701, :803]


def atoms_of(pixels, mask=None, **options):
    return prepare(as_image(pixels, mask=mask), **options).atoms.labels


def astray(labels, truth):
    """The share of pixels outside the true region that holds most of their label."""
    table = np.zeros((labels.max() + 1, truth.max() + 1))
    np.add.at(table, (labels, truth.astype(int)), 1)
    return 1 - table.max(axis=1).sum() / truth.size


def blobs(shape, size=6):
    noise = np.random.default_rng(0).normal(size=(3, *shape))
    return ndimage.gaussian_filter(noise, (0, size, size)).argmax(axis=0)


def check_prepared(prepared):
    atoms, valid = prepared.atoms, prepared.image.valid
    assert atoms.labels.dtype == np.int32
    assert np.array_equal(atoms.labels > 0, valid)
    assert np.array_equal(atoms.labels, measure.label(atoms.labels, connectivity=1))
    assert np.array_equal(atoms.areas, np.bincount(atoms.labels.ravel())[1:])
    assert np.array_equal(atoms.graph.pairs, adjacency(atoms.labels).pairs)
    assert atoms.parent.min() >= 0 and atoms.parent.max() < len(prepared.areas)
    assert np.isfinite(prepared.channels).all() and np.isfinite(paper_table(prepared)).all()


@given(
    st.integers(1, 40),
    st.integers(1, 40),
    st.sampled_from([1, 2, 3, 4, 9]),
    st.sampled_from(["bool", "uint8", "int8", ">u2", "int64", "float16", "float32"]),
    st.sampled_from([0.05, 0.5, 1]),
    st.sampled_from([None, 1, 7, 10**6]),
    st.sampled_from([1, 2, 100]),
)
def test_any_small_image_is_prepared_soundly(height, width, bands, dtype, share, count, shades):
    rng = np.random.default_rng(height * width)
    pixels = rng.integers(0, shades, (height, width, bands)).astype(dtype)
    mask = rng.random((height, width)) < share
    mask[-1, -1] = True
    pixels.flags.writeable = mask.flags.writeable = False
    check_prepared(prepare(as_image(pixels, mask=mask, channel_axis=2), n_superpixels=count))


@pytest.mark.parametrize("shape", [(1, 400_000), (400_000, 1), (601, 703)])
@pytest.mark.parametrize("share", [0.6, 1])
def test_large_images_give_sound_atoms(shape, share):
    rng = np.random.default_rng(0)
    prepared = prepare(as_image(rng.random(shape), mask=rng.random(shape) < share))
    assert prepared.factor > 1
    check_prepared(prepared)


@pytest.mark.parametrize(
    "picture",
    [SMALL, SMALL[..., 1] // 5 + 90, np.dstack([SMALL, SMALL[::-1]]), LARGE],
    ids=["rgb", "dull grey", "six bands", "large"],
)
def test_dtype_and_units_do_not_matter(picture):
    expected = atoms_of(picture)
    for twin in (
        picture * np.uint16(257),
        picture * np.uint16(16) + 20_000,
        picture.astype(np.int16) - 128,
        picture.astype(np.float32),
        picture / np.float32(255),
        np.asfortranarray(picture / 255),
    ):
        assert np.array_equal(atoms_of(twin), expected), twin.dtype


def test_sixteen_true_bits_survive_float32():
    deep = SMALL * np.uint16(256) + np.random.default_rng(0).integers(0, 256, SMALL.shape, "uint16")
    intensities = [prepare(as_image(x)).intensities for x in (deep, deep / np.float32(65535))]
    assert np.array_equal(*intensities)


@pytest.mark.parametrize("picture", [SMALL, np.dstack([SMALL, SMALL[::-1]]), LARGE])
def test_masked_values_and_threads_do_not_matter(picture):
    mask = blobs(picture.shape[:2]) > 0
    spoiled = np.where(mask[..., None], picture, 1e30)
    spoiled[~mask & (blobs(mask.shape, 2) == 0)] = np.nan
    before = spoiled.copy()
    assert np.array_equal(atoms_of(spoiled, mask, n_jobs=3), atoms_of(picture, mask, n_jobs=1))
    assert np.array_equal(spoiled, before, equal_nan=True)


@pytest.mark.parametrize("bands", [1, 3, 4, 30])
def test_slico_follows_edges_in_twelve_bits_with_a_hot_pixel(bands):
    truth, rng = blobs((120, 160), 10), np.random.default_rng(1)
    shades = 2000 + 100 * rng.permuted(np.tile(np.arange(3), (bands, 1)), axis=1).T
    pixels = rng.normal(shades[truth], 10).astype(np.uint16)
    pixels[60, 80] = 65535
    grid = slico(np.zeros(truth.shape), 300)
    assert astray(slico(pixels, 300), truth) < 0.01 < 0.05 < astray(grid, truth)


@pytest.mark.parametrize("noise", [0, 3])
@pytest.mark.parametrize("bands", [1, 3, 8])
def test_a_small_bright_object_survives(noise, bands):
    pixels = np.random.default_rng(0).normal(100, noise, (321, 481, bands))
    spot = np.zeros((321, 481), bool)
    spot[203:208, 97:102] = True
    pixels[spot, -1] += 100
    pixels[20, 20] = 65535
    labels = atoms_of(pixels)
    assert np.array_equal(np.isin(labels, labels[spot]), spot)


def test_large_images_keep_their_edges_to_the_pixel():
    truth = ndimage.zoom(np.random.default_rng(0).normal(size=(12, 16)), 75) > 0
    prepared = prepare(as_image(np.random.default_rng(1).normal(truth, 0.05)))
    blocky = np.kron(prepared.superpixels, np.ones((prepared.factor,) * 2, int))
    assert astray(prepared.atoms.labels, truth) < astray(blocky, truth) / 20


@pytest.mark.parametrize("count", [200, 1500, 20_000])
def test_the_number_of_superpixels_is_about_what_was_asked(count):
    assert 0.85 < slico(data.astronaut(), count).max() / count < 1.2


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"n_superpixels": 0}, ValueError, "n_superpixels"),
        ({"n_superpixels": 2.5}, TypeError, "n_superpixels"),
        ({"radius": -1}, ValueError, "radius"),
        ({"features": np.zeros((3, *SMALL.shape[:2]))}, ValueError, "features must be 150×226"),
        ({"features": np.zeros(SMALL.shape, complex)}, TypeError, "features"),
        ({"features": np.where(SMALL > 99, np.nan, 1)}, ValueError, "features must be finite"),
    ],
)
def test_bad_options_are_named(options, error, message):
    with pytest.raises(error, match=message):
        prepare(as_image(SMALL), **options)


def test_slico_adheres_no_worse_than_scikit_images(bsds500):
    gains = []
    for sample in load_dataset(bsds500, split="val")[::20]:
        photo, truths = read_image(sample.image).pixels, sample.truths()
        ours = adherence(slico(photo, 1500), truths)
        theirs = adherence(segmentation.slic(photo, 1500, slic_zero=True), truths)
        gains.append(
            [ours[name] - theirs[name] for name in ("boundary_recall", "undersegmentation")]
        )
    recall, leak = np.mean(gains, axis=0)
    assert recall > 0 > leak


@given(
    st.integers(20, 150),
    st.integers(20, 150),
    st.sampled_from([1, 3, 5]),
    st.sampled_from([0.6, 1]),
    st.integers(2, 9),
    st.booleans(),
)
def test_superpixels_do_not_depend_on_the_threads(height, width, bands, share, n_jobs, compact):
    rng = np.random.default_rng(height * width)
    channels = ndimage.gaussian_filter(rng.normal(0, 80, (bands, height, width)), (0, 2, 2))
    given = channels.astype(np.float32), rng.random((height, width)) < share, 1200
    one, many = (superpixels(*given, compact=compact, n_jobs=n) for n in (1, n_jobs))
    assert np.array_equal(one, many)
