"""Fills, glare, heavy tails and grey saved as colour, through `segment` at its defaults."""

import io

import numpy as np
import PIL.Image
import PIL.ImageDraw
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from skimage import data
from sklearn.metrics import adjusted_rand_score
from sklearn.metrics.cluster import contingency_matrix

import superseg_nb as ss
from superseg_nb.io.plot import as_picture
from superseg_nb.superpixels import artefacts, colour, scaling
from superseg_nb.superpixels.colour import fit_scaler
from superseg_nb.superpixels.fills import find_fills

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
SMALL, LARGE = 0.75, 2  # the second is shrunk


def covers(scale):
    """Rows and columns on a 480×640 frame, and three covers: left, right and a disc."""
    y, x = np.indices((int(480 * scale), int(640 * scale))) / scale
    return y, x, np.where(np.hypot(y - 240, x - 190) < 100, 2, x > 350)


def dull(truth, bands=1, noise=4):
    rng = np.random.default_rng(0)
    means = np.array([[116], [104], [128.0]]) if bands == 1 else rng.normal(116, 12, (3, bands))
    return means[truth] + rng.normal(0, noise, (*truth.shape, bands))


def everywhere(pixels):
    return np.ones(pixels.shape[:2], bool)


def scaler_of(pixels):
    return fit_scaler(pixels, everywhere(pixels), rgb=pixels.shape[2] == 3)


def purity(labels, truth):
    """The least share of a cover that lies in regions which are mostly of that cover."""
    table = contingency_matrix(truth.ravel(), labels.ravel())
    return ((table * (table == table.max(axis=0))).sum(axis=1) / table.sum(axis=1)).min()


def agreement(pixels, truth, counted=...):
    """The purity of the default regions, or 0 if they are many. One cover may come in two parts."""
    labels = ss.segment(pixels, n_jobs=1).labels[counted]
    sizeable = np.bincount(labels.ravel()) > 0.001 * labels.size
    return purity(labels, truth[counted]) * (sizeable.sum() <= 4)


def overlap(labels, region):
    """The intersection over union of `region` with the label that covers most of it."""
    found = labels == np.bincount(labels[region]).argmax()
    return (found & region).sum() / (found | region).sum()


FILLS = {
    "strip": (lambda y, x: x < 17, -9999),
    "most of the frame": (lambda y, x: y > 205, np.finfo(np.float32).min),
    "the least float": (lambda y, x: y < 41, np.finfo(np.float64).min),
    "collar": (lambda y, x: np.abs(y - 240) + np.abs(x - 320) > 330, 0),
    "speck": (lambda y, x: (np.abs(y - 61) < 10) & (np.abs(x - 501) < 10), 65535),
    "patch": (lambda y, x: np.hypot(y - 380, x - 500) < 60, 255),
}


@pytest.mark.parametrize(("scale", "bands"), [(SMALL, 1), (SMALL, 3), (SMALL, 8), (LARGE, 1)])
@pytest.mark.parametrize("kind", FILLS)
def test_a_fill_is_found_and_spoils_nothing(kind, scale, bands):
    y, x, truth = covers(scale)
    pixels, (where, value) = dull(truth, bands), FILLS[kind]
    pixels[filled := where(y, x)] = value
    assert (find_fills(pixels, everywhere(pixels)) != filled).mean() < 1e-3
    labels = ss.segment(pixels, n_jobs=1).labels
    assert labels.min() == 1
    assert purity(labels, np.where(filled, 3, truth)) > 0.95
    beside = np.setdiff1d(labels[ndimage.binary_dilation(filled, iterations=3)], labels[filled])
    assert (np.bincount(labels.ravel())[beside] > 0.02 * labels.size).all()  # no rim of slivers
    assert labels.max() <= 5 + ndimage.label(filled)[1]


def test_without_the_search_a_collar_takes_the_range(monkeypatch):
    y, x, truth = covers(SMALL)
    pixels = np.where((y > 300)[..., None], -9999, dull(truth))
    assert agreement(pixels, truth, y <= 300) > 0.95
    monkeypatch.setattr(artefacts, "find_fills", lambda _, valid, shared: np.zeros_like(valid))
    assert agreement(pixels, truth, y <= 300) < 0.1


def test_fills_of_several_values_and_in_one_band():
    y, x, truth = covers(SMALL)
    pixels = dull(truth, 5) * 50
    pixels[x < 50], pixels[y < 50], pixels[x > 600], pixels[y > 430, 2] = 0, -9999, 65535, -1
    assert agreement(pixels, truth, (x >= 50) & (x <= 600) & (y >= 50) & (y <= 430)) > 0.95


def test_scattered_holes_do_not_spoil_the_blocks_of_a_large_image():
    _, _, truth = covers(LARGE)
    pixels = dull(truth)
    pixels[np.random.default_rng(1).random(truth.shape) < 0.05] = -9999
    assert agreement(pixels, truth) > 0.95


def test_a_resampled_collar_leaves_no_rim():
    truth = covers(LARGE)[2]
    labels = ss.segment(ndimage.rotate(dull(truth), 20, order=1).astype(np.uint8), n_jobs=1).labels
    turned = ndimage.rotate(truth + 1, 20, order=0)
    assert all(overlap(labels, turned == cover) > 0.97 for cover in (1, 2, 3))
    assert np.bincount(labels.ravel())[1:].min() > 0.04 * labels.size


@pytest.mark.parametrize("form", ["png", "jpeg"])
def test_a_banner_with_lettering_spoils_nothing(form):
    _, _, truth = covers(1)
    picture = PIL.Image.fromarray(np.pad(dull(truth)[..., 0], ((0, 110), (0, 0))).astype(np.uint8))
    pen, file = PIL.ImageDraw.Draw(picture), io.BytesIO()
    pen.text((10, 495), "20.00 kV  WD 10.1 mm  mag 5000x\nHFW 59.7 um", fill=255, font_size=20)
    pen.rectangle((450, 550, 620, 560), 255)
    picture.save(file, form, quality=90)
    labels = ss.segment(PIL.Image.open(file), n_jobs=1).labels
    assert purity(labels[:480], truth) > 0.95 and len(np.unique(labels[:476])) <= 4
    assert not np.isin(labels[484:], labels[:476]).any()


@pytest.mark.parametrize("kind", ["glint", "noisy patch", "noisy speck"])
def test_glare_that_is_not_constant_spoils_nothing(kind, monkeypatch):
    y, x, truth = covers(SMALL)
    distance = np.hypot(y - 100, x - 500)
    glare = {
        "glint": 3000 * np.exp(-(distance**2) / 600),
        "noisy patch": 3000 * (distance < 60),
        "noisy speck": 3000 * (distance < 20),
    }[kind]
    pixels = dull(truth, noise=2 if kind == "glint" else 4) + glare[..., None]
    assert agreement(pixels, truth, distance > 70) > 0.95
    contrast = scaler_of(pixels).transform(pixels)[0][distance > 70].std()
    monkeypatch.setattr(scaling, "COLLAPSE", np.inf)
    assert scaler_of(pixels).transform(pixels)[0][distance > 70].std() < contrast / 2


@pytest.mark.parametrize("gain", [100, 600])
@pytest.mark.parametrize("radius", [4, 12])
@pytest.mark.parametrize("slope", [0, 0.03])
def test_bright_objects_on_a_dark_ground_keep_their_contrast(radius, gain, slope):
    y, x, _ = covers(1)
    objects = np.hypot(y % 160 - 80, x % 160 - 80) < radius
    ground = np.random.default_rng(0).normal(12, 3, y.shape) + slope * x
    pixels = (ground + gain * ndimage.gaussian_filter(objects * 1.0, 2)).clip(0, 255)[..., None]
    intensities = scaler_of(pixels).transform(pixels)[0]
    assert np.median(intensities[objects]) - np.median(intensities) > 0.5 * scaling.WHITE
    assert not find_fills(pixels, everywhere(pixels)).any()


def speckled(truth, looks):
    noise = np.random.default_rng(0).gamma(looks, 1 / looks, truth.shape)
    return (np.array([0.01, 0.001, 1])[truth] * noise)[..., None]


@pytest.mark.parametrize(("scale", "looks"), [(SMALL, 1), (SMALL, 4), (SMALL, 30), (LARGE, 2)])
@pytest.mark.parametrize("fill", [None, 0, -9999])
def test_speckled_power_gives_its_covers(scale, looks, fill):
    _, x, truth = covers(scale)
    power = speckled(truth, looks)
    if fill is not None:
        power[x < 40] = fill
    assert agreement(power, truth, x >= 40) > 0.95


def test_without_a_knee_the_darker_covers_are_lost(monkeypatch):
    truth = covers(SMALL)[2]
    truth = np.array([0, 2, 1])[truth]
    assert agreement(speckled(truth, 4), truth) > 0.95
    monkeypatch.setattr(colour, "fit_knees", lambda *_, shared: np.array([np.inf]))
    assert agreement(speckled(truth, 4), truth) < 0.9


@given(st.integers(0, 99), st.floats(1e-6, 1e6), st.sampled_from(["fill", "glare", "speckle"]))
def test_the_unit_changes_no_intensity(seed, unit, kind):
    y, x, truth = covers(0.2)
    pixels = np.roll(dull(truth), seed, axis=1).round()
    if kind == "speckle":
        pixels = (speckled(truth, 1 + seed) * 1e5).round()
    else:
        pixels[y < 50] = 0 if kind == "fill" else pixels[y < 50] + 10 * seed
    first, second = (scaler_of(each).transform(each) for each in (pixels, pixels * unit))
    assert np.array_equal(first, second)


@given(st.integers(0, 999), st.integers(1, 24), st.integers(1, 24), st.sampled_from([1, 2, 3]))
def test_any_small_patchwork_has_a_finite_scaler(seed, height, width, bands):
    rng = np.random.default_rng(seed)
    values = rng.choice([-9999, 0, 1, 2, 3, 255], (height, width, bands))
    pixels = values.repeat(side := rng.integers(1, 9), axis=0).repeat(side, axis=1)
    valid = rng.random(pixels.shape[:2]) < rng.choice([0.5, 1])
    valid[0, 0] = True
    fills, scaler = find_fills(pixels, valid), fit_scaler(pixels, valid, rgb=bands == 3)
    assert not (fills & ~valid).any() and (valid & ~fills).any()
    assert np.isfinite(scaler.ends).all() and (scaler.low <= scaler.high).all()


def test_the_picture_for_display_is_not_flattened():
    y, _, truth = covers(SMALL)
    for pixels in (dull(truth), speckled(truth, 30)):
        pixels[y > 400] = -9999
        picture = as_picture(pixels, everywhere(pixels), rgb=False)[..., 0]
        shades = np.sort([np.median(picture[(truth == cover) & (y <= 400)]) for cover in range(3)])
        assert np.diff(shades).min() > 40 and not picture[y > 400].any()


@pytest.mark.parametrize("method", ["consensus", "paper", "classes"])
def test_three_equal_channels_give_the_labels_of_one(method):
    grey = data.coins()[::2, ::2]
    one, three = (ss.segment(each, method=method) for each in (grey, np.dstack([grey] * 3)))
    assert np.array_equal(one.labels, three.labels)
    assert three.table().shape[1] > one.table().shape[1]


def test_three_equal_channels_in_superpixels_and_class_models():
    grey = data.coins()[::2, ::2]
    three = np.dstack([grey] * 3)
    assert np.array_equal(ss.slico(grey, 200), ss.slico(three, 200))
    for fitted_on in (three, data.astronaut()[::4, ::4]):
        assert ss.ClassModel(n_components=2).fit([fitted_on]).segment(three).labels.max() == 2
    three[-1, -1, 0] += 1
    assert scaler_of(three).rgb


@pytest.mark.parametrize("name", ["fill_value.tif", "black_collar.tif", "banner.png"])
def test_the_reported_fills(cases, name):
    image = ss.read_image(cases / name)
    labels = ss.segment(image).labels
    fills = np.isin(image.pixels[..., 0], (-9999, 0, 255))
    shares = np.sort(np.bincount(labels[~fills]))[::-1] / (~fills).sum()
    assert shares[2] > 0.09 and shares[:3].sum() > 0.999
    assert np.isin(labels[fills], np.argsort(np.bincount(labels[~fills]))[-3:]).mean() < 0.001


def test_the_reported_patch(cases):
    image = ss.read_image(cases / "saturated_patch.tif")
    patch, labels = image.pixels[..., 0] == 65535, ss.segment(image).labels
    unspoilt = ss.segment(data.coffee()).labels
    assert overlap(labels, patch) > 0.98
    assert adjusted_rand_score(unspoilt[~patch], labels[~patch]) > 0.65 and labels.max() >= 8


def test_real_radar_power_is_scaled_like_its_decibels(fields):
    decibels = ss.read_image(fields / "flood/images/radar.tif").pixels
    power = 10 ** (decibels / 10)
    first, second = (scaler_of(each).transform(each)[0].ravel() for each in (decibels, power))
    assert np.corrcoef(first, second)[0, 1] > 0.99
    assert np.corrcoef(first, power[..., 0].ravel())[0, 1] < 0.5


def test_ordinary_pictures_have_no_fills_and_stay_linear(fields):
    for path in [*fields.glob("nuclei/images/*"), *fields.glob("tissue/images/*")]:
        image = ss.read_image(path)
        assert not find_fills(image.pixels, image.valid).any()
        assert scaler_of(image.pixels).compression is None
