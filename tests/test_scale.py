"""The scale of the default method's regions: asked for, found, and kept with more superpixels."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from skimage import data, measure

import superseg_nb as ss
from experiments.fields import field_samples, read_field
from experiments.fields_regions import rival, wrong_share
from superseg_nb.cli.main import run
from superseg_nb.evaluation.benchmark import evaluate
from superseg_nb.evaluation.scenes import make_scene
from superseg_nb.methods.consensus import method, scale

PHOTO = data.chelsea()[::2, ::2]


def areas(labels):
    return np.bincount(labels.ravel())[1:]


def is_connected(labels):
    return measure.label(labels, connectivity=1).max() == labels.max()


def best_overlap(labels, truth):
    shared = np.bincount(labels[truth], minlength=labels.max() + 1)[1:]
    return (shared / (areas(labels) + truth.sum() - shared)).max()


@given(
    st.integers(0, 2**32 - 1),
    st.integers(8, 60),
    st.integers(8, 60),
    st.sampled_from([1, 2, 256]),
    st.sampled_from([0.01, 0.3, 1]),
)
def test_any_number_of_regions_up_to_the_pixels_can_be_had(seed, height, width, shades, share):
    image = np.random.default_rng(seed).integers(0, shades, (height, width))
    count = max(int(share * image.size), 1)
    labels = ss.segment(image, n_segments=count).labels
    assert labels.max() == count and is_connected(labels)


@given(st.integers(0, 2**32 - 1), st.integers(2, 300), st.sampled_from([None, 1, 4]))
def test_no_cut_has_a_region_under_min_size(seed, min_size, times):
    rng = np.random.default_rng(seed)
    image = rng.random((16, 20)).repeat(5, 0).repeat(4, 1) + rng.normal(0, 0.02, (80, 80))
    result = ss.segment(image, min_size=min_size, object_size=times and times * min_size)
    for labels in (result.labels, result.at(level=0).labels, result.cut(level=0.2)):
        assert areas(labels).min() >= min_size and is_connected(labels)


def test_min_size_removes_only_what_is_smaller():
    y, x = np.indices((300, 400))
    discs = (np.hypot(y - 80, x - 80) < 7) | (np.hypot(y - 200, x - 250) < 20)
    image = np.random.default_rng(0).normal(discs, 0.05)
    assert [ss.segment(image, min_size=n).labels.max() for n in (None, 100, 400, 2000)] == [
        3,
        3,
        2,
        1,
    ]


@pytest.mark.parametrize("object_size", [30, 400, 20_000])
def test_object_size_is_the_mean_area_and_near_the_median(object_size):
    picture = np.tile(data.immunohistochemistry(), (2, 2, 1))
    found = areas(ss.segment(picture, object_size=object_size).labels)
    assert found.mean() == pytest.approx(object_size, rel=0.02)
    assert np.median(found) > object_size / 4


def test_at_gives_a_whole_result_also_from_a_file(tmp_path):
    result = ss.segment(PHOTO)
    before, direct = result.labels.copy(), ss.segment(PHOTO, n_segments=60)
    result.save(tmp_path)
    for source in (result, ss.load_result(tmp_path)):
        finer = source.at(n_segments=60)
        assert np.array_equal(finer.labels, direct.labels)
        assert np.array_equal(finer.uncertainty, direct.uncertainty)
        assert finer.table().equals(direct.table())
        finer.save(tmp_path / "finer", overwrite=True)
        assert ss.load_result(tmp_path / "finer").settings["n_segments"] == 60
    assert result.at(object_size=500).labels.max() == round(before.size / 500)
    assert np.array_equal(result.at(n_segments=60).at(level=0.5).uncertainty, result.uncertainty)
    assert np.array_equal(result.labels, before)


def test_the_sizes_reach_the_command_line(tmp_path):
    options = ["--object-size", "900", "--min-size", "200"]
    assert run(["segment", f"{data.data_dir}/coffee.png", "-o", str(tmp_path), *options]) == 0
    found = ss.load_result(tmp_path).table().area
    assert len(found) == round(400 * 600 / 900) and found.min() >= 200


@pytest.mark.parametrize(
    ("misuse", "named"),
    [
        (lambda: ss.segment(PHOTO, object_size=0), "object_size"),
        (lambda: ss.segment(PHOTO, min_size=2.5), "min_size"),
        (lambda: ss.segment(PHOTO, object_size=50, n_segments=9), "one or the other"),
        (lambda: ss.segment(PHOTO, object_size=50, min_size=60), "min_size"),
        (lambda: ss.segment(PHOTO, n_segments=500, min_size=100), "min_size=100"),
        (lambda: ss.segment(PHOTO, object_size=50, method="paper"), "object_size"),
        (lambda: ss.segment(np.zeros((3000, 3000), bool), object_size=2), "object_size=2 asks"),
        (lambda: ss.segment(PHOTO).at(), "one of"),
        (lambda: ss.segment(PHOTO).at(level=0.3, n_segments=4), "one of"),
        (lambda: ss.segment(PHOTO).at(object_size=3), "give it to segment"),
        (lambda: ss.segment(PHOTO, method="paper", inference="em").at(level=0.3), "consensus"),
    ],
)
def test_misuse_is_named(misuse, named):
    with pytest.raises((TypeError, ValueError), match=named):
        misuse()


@pytest.mark.parametrize("bands", [1, 5])
def test_a_picture_of_one_texture_goes_down_to_its_parts(bands, monkeypatch):
    rng = np.random.default_rng(0)
    blotches = ndimage.gaussian_filter(rng.normal(size=(400, 400)), 3)[..., None]
    image = blotches / blotches.std() + rng.normal(0, 0.5, (400, 400, bands))
    result = ss.segment(image)
    assert 15 <= result.labels.max() < 400 and is_connected(result.labels)
    assert np.array_equal(result.cut(level=0.5), result.labels)
    monkeypatch.setattr(method, "kind_of_picture", lambda *_, **__: "regions")
    assert ss.segment(image).labels.max() < 15


@pytest.mark.parametrize("side", [64, 128, 400])
def test_a_blank_noisy_field_is_one_region(side):
    rng = np.random.default_rng(side)
    for field in (
        rng.normal(100, 5, (side, side)),
        rng.normal(100, 2, (side, side, 3)).round(),
        rng.poisson(3, (side, side, 6)),
        ndimage.gaussian_filter(rng.normal(size=(side, side, 3)), (0.7, 0.7, 0)),
    ):
        assert ss.segment(field).labels.max() == 1


def test_a_mosaic_keeps_its_few_textures():
    counts = [ss.segment(make_scene("mosaic", seed=seed)[0]).labels.max() for seed in range(4)]
    assert min(counts) >= 3 and max(counts) <= 8


@pytest.mark.parametrize(("width", "sign", "bands"), [(4, -1, 1), (3, 1, 3), (6, -1, 5)])
def test_a_strong_line_is_a_region(width, sign, bands, monkeypatch):
    y, x = np.indices((400, 500))
    line = np.abs(y - 100 - 0.3 * x - 25 * np.sin(x / 50)) < width / 2
    image = np.random.default_rng(width).normal(
        120 + sign * 90 * line[..., None], 8, (400, 500, bands)
    )
    labels = ss.segment(image).labels
    assert best_overlap(labels, line) > 0.85 and labels.max() == 3
    monkeypatch.setattr(method, "with_lines", lambda hierarchy, *_: hierarchy)
    monkeypatch.setattr(method, "kind_of_picture", lambda *_, **__: "regions")
    assert bands > 1 or best_overlap(ss.segment(image).labels, line) < 0.5


@pytest.mark.parametrize("n_superpixels", [None, 20_000])
def test_a_blurred_edge_is_no_line(n_superpixels):
    disc = np.hypot(*(np.indices((400, 400)) - 200)) < 120
    image = np.random.default_rng(0).normal(ndimage.gaussian_filter(100.0 * disc, 2), 1)
    assert ss.segment(image, n_superpixels=n_superpixels).labels.max() == 2


def test_thousands_of_small_patches_survive_the_coarsening():
    colours = np.random.default_rng(0).integers(0, 256, (60, 60, 3), np.uint8)
    truth = np.arange(3600).reshape(60, 60).repeat(8, 0).repeat(8, 1)
    result = ss.segment(colours.repeat(8, 0).repeat(8, 1), n_superpixels=16_000)
    assert ss.scores(result.at(n_segments=3600).labels, [truth]).covering > 0.95


def test_the_crack_is_a_region(cases):
    image = ss.read_image(cases / "crack.png")
    assert best_overlap(ss.segment(image).labels, image.pixels[..., 0] < 100) > 0.7


@pytest.mark.parametrize("name", ["superalloy", "membranes", "tissue", "flood", "landsat"])
def test_real_textures_have_at_least_15_regions(fields, name):
    counts = [ss.segment(sample.image).labels.max() for sample in field_samples(fields, name)]
    assert min(counts) >= 15


@pytest.mark.parametrize("name", ["membranes", "flood"])
def test_a_banner_or_a_collar_does_not_hide_the_parts(fields, name):
    pixels = read_field(field_samples(fields, name)[0]).image.pixels
    banner = np.pad(pixels, ((0, 60), (0, 0), (0, 0)))
    banner[-35:-27, -150:-30] = pixels.max()
    for image in (banner, np.pad(pixels, ((40, 70), (90, 30), (0, 0)))):
        assert ss.segment(image).labels.max() >= 15


@pytest.mark.parametrize("name", ["superalloy", "membranes"])
def test_uneven_light_does_not_hide_the_parts(fields, name, monkeypatch):
    def fewest():
        images = (read_field(sample).image.pixels for sample in field_samples(fields, name))
        return min(ss.segment(x * np.linspace(1, 0.6, 512)[:, None]).labels.max() for x in images)

    assert fewest() >= 15
    monkeypatch.setattr(scale, "is_unevenly_lit_texture", lambda *_: False)
    assert fewest() < 15


def test_more_superpixels_remove_no_precipitates(fields):
    image = field_samples(fields, "superalloy")[0].image
    usual = ss.segment(image).labels.max()
    for count in (3000, 6000, 12_000):
        assert ss.segment(image, n_superpixels=count).labels.max() > 0.7 * usual


@pytest.mark.parametrize("name", ["membranes", "flood"])
def test_finer_cuts_have_fewer_wrong_pixels_than_felzenszwalbs(fields, name):
    sample = field_samples(fields, name)[0]
    image, classes = read_field(sample)
    count, theirs = rival(sample, 1000)
    assert wrong_share(ss.segment(image, n_segments=count).labels, classes) < 0.9 * theirs
    squares = ss.slico(np.zeros(classes.shape), count)
    assert wrong_share(squares, classes) > theirs


@pytest.mark.slow
def test_more_superpixels_do_not_hurt_photographs(bsds500):
    usual, many = (
        evaluate(bsds500, split="val", n_superpixels=count, progress=False).default.ods().pri
        for count in (None, 20_000)
    )
    assert many > usual - 0.01
