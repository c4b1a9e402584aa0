"""The pieces of `features`, each against a naive twin."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import ndimage
from skimage import color, data, measure, morphology

from superseg_nb.features.table import paper_features
from superseg_nb.features.texture import fit_texture, group_pixels, medians_and_histograms
from superseg_nb.superpixels.adjacency import adjacency, areas_and_centroids
from superseg_nb.superpixels.colour import fill_masked
from superseg_nb.superpixels.connectivity import connect, fill_pieces, find_pieces
from superseg_nb.superpixels.morphology import reconstruct
from superseg_nb.superpixels.resolution import shrink
from superseg_nb.superpixels.slico import slico

label_maps = arrays(
    np.int32,
    array_shapes(min_dims=2, max_dims=2, max_side=20),
    elements=st.integers(0, 3),
    fill=st.nothing(),
)


@given(label_maps)
def test_pieces_are_scikit_images_components(labels):
    pieces = find_pieces(labels)
    numbered = fill_pieces(pieces, np.arange(len(pieces.sizes)), np.empty_like(labels))
    assert np.array_equal(numbered, measure.label(labels, connectivity=1))
    assert np.array_equal(pieces.labels[numbered], labels)
    assert np.array_equal(pieces.sizes, np.bincount(numbered.ravel()))
    touching = {tuple(pair) for pair in np.sort(pieces.contacts) - 1}
    assert touching == {tuple(pair) for pair in adjacency(numbered).pairs}


@given(label_maps)
def test_adjacency_lists_every_crack(labels):
    expected = {}
    for (y, x), a in np.ndenumerate(labels):
        for b in [*labels[y, x + 1 : x + 2], *labels[y + 1 : y + 2, x]]:
            if a and b and a != b:
                pair = (min(a, b) - 1, max(a, b) - 1)
                expected[pair] = expected.get(pair, 0) + 1
    graph = adjacency(labels)
    assert list(zip(map(tuple, graph.pairs), graph.lengths, strict=True)) == sorted(
        expected.items()
    )
    assert np.array_equal(np.sort(labels.ravel()[graph.cracks]) - 1, graph.pairs[graph.crack_edges])


@given(label_maps)
def test_only_islands_stay_small(labels):
    joined = connect(labels.copy(), np.zeros((1, *labels.shape), np.float32), 6)
    assert np.array_equal(joined, measure.label(joined, connectivity=1))
    assert np.array_equal(joined == 0, labels == 0)
    assert (np.bincount(joined.ravel())[adjacency(joined).pairs + 1] >= 6).all()


@given(label_maps.filter(np.any))
def test_masked_pixels_copy_a_nearest_valid_one(labels):
    valid = labels == labels.max()
    y, x = fill_masked(np.indices(valid.shape, np.int16), valid)
    rows, columns = np.indices(valid.shape)
    assert valid[y, x].all()
    nearest = ndimage.distance_transform_cdt(~valid, "taxicab")
    assert np.array_equal(abs(y - rows) + abs(x - columns), nearest)


@given(label_maps, st.integers(2, 5), st.sampled_from(["uint8", "int16", "float64"]))
def test_shrinking_averages_valid_pixels(labels, factor, dtype):
    pixels = np.random.default_rng(0).integers(0, 255, (*labels.shape, 2)).astype(dtype)
    means, valid = shrink(pixels, labels > 1, factor)
    for y, x in np.ndindex(valid.shape):
        block = np.s_[y * factor : (y + 1) * factor, x * factor : (x + 1) * factor]
        values = pixels[block][labels[block] > 1]
        assert valid[y, x] == bool(len(values))
        assert not len(values) or np.allclose(means[y, x], values.mean(axis=0))


@pytest.mark.parametrize("radius", [1, 2, 5, 7])
def test_reconstruction_uses_a_true_disk(radius):
    plane = data.camera()[100:160, 200:260].astype(np.int16)
    disk = morphology.disk(radius)
    opened = morphology.reconstruction(morphology.erosion(plane, disk, mode="ignore"), plane)
    marker = morphology.dilation(opened, disk, mode="ignore")
    closed = morphology.reconstruction(marker, opened, method="erosion")
    assert np.array_equal(reconstruct(plane[None], radius)[0], closed)


@pytest.fixture(scope="module")
def cut_photo():
    photo = data.coffee()[::4, ::4]
    labels = slico(photo, 120, mask=np.tri(100, 150, 80, bool))
    return photo, labels, areas_and_centroids(labels)[0]


def test_table_holds_standardised_medians(cut_photo):
    photo, labels, areas = cut_photo
    intensities = np.moveaxis(photo, 2, 0).astype(np.int16, order="C") * 4
    y, x = np.indices(labels.shape)
    pixels = np.dstack([x, y, color.rgb2yuv(photo)])
    rows = range(1, labels.max() + 1)
    naive = np.array([np.quantile(pixels[labels == i], 0.5, 0, method="lower") for i in rows])
    table = paper_features(intensities, labels, areas, rgb=True, texture=False)
    assert np.allclose(table, (naive - naive.mean(0)) / naive.std(0), atol=0.02)


def test_raw_histograms_are_numpys(cut_photo):
    photo, labels, areas = cut_photo
    plane = photo[..., 0].astype(int) - 100
    counts = medians_and_histograms(plane, group_pixels(labels, areas), bins=7, centred=False)[1]
    span = (plane.min(), plane.max() + 1)
    for row, found in enumerate(counts):
        assert np.array_equal(found, np.histogram(plane[labels == row + 1], 7, span)[0])


@pytest.mark.parametrize(("balance", "centred"), [(0, True), (1, True), (30, False)])
def test_texture_is_mds_of_the_full_matrix(cut_photo, balance, centred):
    photo, labels, areas = cut_photo
    groups = group_pixels(labels, areas)
    planes = np.moveaxis(photo, 2, 0)
    summaries = [medians_and_histograms(p, groups, bins=8, centred=centred) for p in planes]
    colours, counts = (np.stack(part, axis=1) for part in zip(*summaries, strict=True))
    colours /= 255
    histograms = (counts + 0.5) / (counts + 0.5).sum(axis=2, keepdims=True)
    divergence = (histograms[:, None] * np.log(histograms[:, None] / histograms)).sum(axis=(2, 3))
    squared = divergence + divergence.T + balance * ((colours[:, None] - colours) ** 2).mean(axis=2)
    centring = np.eye(len(areas)) - 1 / len(areas)
    values, vectors = np.linalg.eigh(-centring @ squared @ centring / 2)
    expected = vectors[:, -1] * np.sqrt(values[-1])
    found = fit_texture(counts, colours, balance=balance)(counts, colours)
    assert np.allclose(found, expected * np.sign(found @ expected), atol=1e-6)
