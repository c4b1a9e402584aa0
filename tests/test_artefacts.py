"""Frames, fills and glare are set apart, and what only looks like them is not."""

import io
from dataclasses import replace

import numpy as np
import PIL.Image
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from skimage import data, measure

import superseg_nb as ss
from experiments.artefacts import ARTEFACTS
from experiments.fields import SETS, field_samples, read_field
from experiments.fields_classes import match
from superseg_nb.cli.main import run
from superseg_nb.core.image import as_image
from superseg_nb.superpixels import artefacts, fills
from superseg_nb.superpixels.artefacts import GLARE_FOR_CLASSES, GLARE_FOR_REGIONS, set_apart
from superseg_nb.superpixels.colour import fit_scaler

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
SECTION = data.immunohistochemistry()[:360, :400]
GRAVEL = data.gravel()[:400, :440, None]
EXACT = ["strip of −9999", "strip of 0", "stripes of 0, 6 wide", "black banner", "saturated patch"]


def found_in(pixels, glare=GLARE_FOR_REGIONS):
    found = set_apart(as_image(pixels), glare).artefacts
    return np.zeros(pixels.shape[:2], bool) if found is None else found


def as_jpeg(pixels, quality):
    file = io.BytesIO()
    picture = PIL.Image.fromarray(pixels.round().clip(0, 255).astype(np.uint8).squeeze())
    picture.save(file, "jpeg", quality=quality)
    return np.atleast_3d(np.asarray(PIL.Image.open(file)))


def same_partition(first, second):
    pairs = np.unique(np.c_[first, second], axis=0)
    return len(pairs) == len(np.unique(first)) == len(np.unique(second))


@pytest.mark.parametrize("picture", [SECTION, GRAVEL], ids=["section", "gravel"])
@pytest.mark.parametrize("kind", sorted(set(ARTEFACTS) - {"hot pixels"}))
def test_each_artefact_is_found_and_little_else(kind, picture):
    pixels, place = ARTEFACTS[kind](picture)
    found = found_in(pixels)
    strong = np.abs(pixels - picture).max(axis=2) > 100 if "glint" in kind else place
    assert found[strong].mean() > 0.97  # the faint edge of a halo may stay
    assert found[~place].mean() < 0.02


@pytest.mark.parametrize("quality", [70, 90])
@pytest.mark.parametrize("kind", ["black collar", "white collar", "round field", "black banner"])
def test_a_frame_is_found_in_a_jpeg(kind, quality):
    pixels, place = ARTEFACTS[kind](GRAVEL)
    found = found_in(as_jpeg(pixels, quality))
    assert found[place].mean() > 0.97 and found[~place].mean() < 0.02


@pytest.mark.parametrize("options", [{}, {"method": "classes", "n_components": 3}])
@pytest.mark.parametrize("kind", EXACT)
def test_the_rest_gets_the_labels_that_a_mask_gives(kind, options, monkeypatch):
    pixels, place = ARTEFACTS[kind](SECTION)
    found = found_in(pixels)
    assert np.mean(found != place) < 1e-3
    masked = ss.segment(SECTION, mask=~found, **options).labels[~found]
    assert same_partition(ss.segment(pixels, **options).labels[~found], masked)
    monkeypatch.setattr(artefacts, "find_artefacts", lambda _, valid, *__, rgb: valid & False)
    assert not same_partition(ss.segment(pixels, **options).labels[~found], masked)


@pytest.mark.parametrize("zoom", [1, 3])
def test_an_artefact_is_a_region_at_every_cut_and_in_the_file(zoom, tmp_path):
    pixels, _ = ARTEFACTS["black collar"](ndimage.zoom(GRAVEL, (zoom, zoom, 1), order=1))
    found, result = found_in(pixels), ss.segment(pixels)
    result.save(tmp_path)
    assert result.image.valid.all() and result.table().area.sum() == found.size
    finer = ss.load_result(tmp_path).at(n_segments=200)
    for labels in (result.labels, finer.labels, result.cut(level=0.9)):
        assert labels.min() == 1 and not np.isin(labels[found], labels[~found]).any()
        assert measure.label(labels, connectivity=1).max() == labels.max()
    assert (result.boundary[found & ndimage.binary_dilation(~found)] == 1).all()
    assert result.cut(n_segments=1).max() == 1


def test_a_collar_changes_no_fraction():
    usual = ss.segment(SECTION, method="classes", n_components=2).table().fraction
    padded = np.pad(SECTION, ((30, 50), (70, 0), (0, 0)))
    result = ss.segment(padded, method="classes", n_components=2)
    assert np.allclose(result.table().fraction, usual, atol=0.02)
    assert np.array_equal(result.labels > 0, result.image.valid)
    assert np.count_nonzero(result.labels) == SECTION[..., 0].size
    assert "is masked" in result.image.notes[0]


def test_with_the_number_chosen_artefacts_are_the_last_class():
    pixels, place = ARTEFACTS["black banner"](SECTION)
    result = ss.segment(pixels, method="classes")
    table, last = result.table(), result.labels.max()
    assert np.array_equal(result.labels == last, place)
    assert table.iloc[-1][["fraction_low", "fraction_high"]].to_numpy() == pytest.approx(
        place.mean()
    )
    assert table.fraction_mean.sum() == pytest.approx(1)
    assert (table.fraction_low <= table.fraction + 1e-9).all()
    assert (table.fraction <= table.fraction_high + 1e-9).all()
    assert np.array_equal(ss.ClassModel().fit(pixels).segment(pixels).labels, result.labels)


def test_a_model_leaves_out_a_banner_that_it_never_saw(tmp_path, capsys):
    pixels, place = ARTEFACTS["black banner"](SECTION)
    model = ss.ClassModel(2).fit(SECTION)
    clean, spoilt = (model.segment(each.astype(np.uint8)).labels for each in (SECTION, pixels))
    assert not spoilt[place].any() and np.mean((clean == spoilt)[~place]) > 0.99
    model.save(tmp_path / "model.npz")
    PIL.Image.fromarray(pixels.astype(np.uint8)).save(path := tmp_path / "slide.png")
    options = ["--model", str(tmp_path / "model.npz"), "-o", str(tmp_path / "out")]
    assert run(["segment", str(path), *options]) == 0
    assert "is masked" in "".join(capsys.readouterr())


@pytest.mark.filterwarnings("ignore:.*outside what the model")
def test_a_model_labels_a_constant_area_that_it_has_a_class_for():
    pixels, place = ARTEFACTS["strip of 0"](GRAVEL)
    drawn = np.where(ndimage.gaussian_filter(GRAVEL, 6) > 125, GRAVEL, 0)  # its ground is no fill
    model = ss.ClassModel(2).fit(ndimage.gaussian_filter(drawn, (1, 1, 0)))
    assert found_in(pixels)[place].all()
    assert (model.segment(pixels.astype(np.uint8)).labels[:, :15] == 1).all()


def test_stray_pixels_take_their_neighbours_values_in_a_copy():
    pixels, place = ARTEFACTS["hot pixels"](GRAVEL)
    before, result = pixels.copy(), ss.segment(pixels, method="classes", n_components=2)
    assert np.array_equal(pixels, before) and result.labels.min() == 1
    assert result.image.pixels.max() <= 255 and f"{place.sum():,} stray" in result.image.notes[0]
    assert np.array_equal(result.image.pixels[~place], pixels[~place])


@pytest.mark.parametrize("size", [(2, 2), (3, 3), (2, 15), (5, 4)])
@pytest.mark.parametrize("fill", [-9999, 0])
def test_a_hole_of_a_few_pixels_changes_no_shade(fill, size, monkeypatch):
    def black(pixels):
        image = set_apart(as_image(pixels), GLARE_FOR_REGIONS).image
        return fit_scaler(image.pixels, image.valid, rgb=True, seek_fills=False).low

    clean = SECTION + np.float32(400)
    holed = clean.copy()
    holed[100 : 100 + size[0], 50 : 50 + size[1]] = fill
    assert np.array_equal(black(holed), black(clean))
    monkeypatch.setattr(fills, "_darkest_holes", lambda _, __, floor: np.full_like(floor, -np.inf))
    assert (black(holed) < black(clean) - 100).all()


def test_the_short_ends_of_lost_scan_lines_are_found_too():
    pixels, place = ARTEFACTS["stripes of −9999, 2 wide"](SECTION)
    image = set_apart(as_image(pixels), GLARE_FOR_CLASSES).image
    assert image.pixels[image.valid].min() >= 0 and image.valid[~place].mean() > 0.99


@pytest.mark.parametrize("level", [0, 255])
def test_clipped_pores_and_particles_are_a_class(level):
    spots = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=GRAVEL.shape), (5, 5, 0))
    inside = spots > np.quantile(spots, 0.9)
    depth = (level - 128) * 1.3 * ndimage.gaussian_filter(1.0 * inside, (1, 1, 0))
    pixels = (110 + GRAVEL / 6 + depth).clip(0, 255).astype(np.uint8)
    labels = ss.segment(pixels, method="classes", n_components=2).labels
    assert labels.min() == 1 and match(labels, 1 + inside[..., 0])[1].min() > 0.8


def test_one_bright_cell_on_a_patterned_ground_is_a_class():
    cell = data.cell()
    labels = ss.segment(cell, method="classes", n_components=2).labels
    assert match(labels, 1 + (cell > 130))[1].min() > 0.8


@given(st.integers(0, 999), st.integers(1, 90), st.integers(1, 90), st.sampled_from([1, 3, 6]))
def test_setting_apart_loses_no_pixel_of_any_patchwork(seed, height, width, bands):
    rng = np.random.default_rng(seed)
    pixels = ndimage.gaussian_filter(rng.normal(100, 60, (height, width, bands)), (1, 1, 0))
    for _ in range(rng.integers(4)):
        top, left = rng.integers(-30, 60, 2)
        pixels[max(top, 0) : top + 40, max(left, 0) : left + 60] = rng.choice([0, 100, -9999, 6e4])
    image = as_image(pixels)
    valid = rng.random((height, width)) < rng.choice([0.7, 1, 1])
    valid[0, 0] = True
    parts = set_apart(replace(image, valid=valid), GLARE_FOR_REGIONS)
    assert parts.image.valid.any() and np.array_equal(parts.whole.valid, valid)
    assert np.array_equal(ss.segment(pixels, mask=valid).labels > 0, valid)


@pytest.mark.parametrize("name", SETS[:6])
def test_real_images_have_no_artefacts_however_they_are_exposed_or_saved(fields, name):
    for sample in field_samples(fields, name):
        pixels = read_field(sample).image.pixels
        dark, bright = np.percentile(pixels, [20, 80])
        exposures = (pixels - dark) * 1.3, pixels * (255 / bright)
        clipped = [each.clip(0, 255).astype(np.uint8) for each in exposures]
        for each in (pixels, as_jpeg(pixels, 75), *clipped):
            assert not found_in(each, GLARE_FOR_CLASSES).any(), sample.image.name


@pytest.mark.parametrize("kind", ["black collar", "round field", "black banner", "glint, 30×"])
@pytest.mark.parametrize("name", ["membranes", "tissue", "flood"])
def test_real_images_keep_their_classes_and_regions(fields, name, kind):
    image, classes = read_field(field_samples(fields, name)[0])
    pixels, place = ARTEFACTS[kind](image.pixels)
    spoilt = replace(image, pixels=pixels)
    clean, found = (
        match(ss.segment(each, method="classes", n_components=2).labels, classes * ~place)[1].mean()
        for each in (image, spoilt)
    )
    assert found > clean - 0.07
    assert len(np.unique(ss.segment(spoilt).labels[~place])) >= 15
