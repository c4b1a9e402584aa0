"""The classes method and `ClassModel`, on phantoms whose truth is known."""

import warnings
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image as Pillow
from PIL import ImageDraw, ImageFont
from scipy import ndimage
from skimage import data

from experiments.fields import field_samples, read_field
from experiments.fields_classes import cluster_pixels, match
from experiments.phantoms import PHANTOMS, judge, phantom
from superseg_nb import ClassModel, load_result, read_image, segment
from superseg_nb.core.store import save_arrays
from superseg_nb.methods.classes import method, mixture
from superseg_nb.methods.classes.model import OutsideModelWarning

DATA = Path(__file__).parent / "data"


def classes_of(picture, **options):
    return segment(picture, method="classes", **options)


def iou(first, second):
    return (first & second).sum() / (first | second).sum()


@pytest.mark.parametrize("kind", PHANTOMS)
def test_the_true_number_of_classes_is_found(kind):
    # The manual states that these two kinds are often miscounted when they have five classes.
    most = 4 if kind in ("speckle", "JPEG 85 and rare class") else 5
    for count in (2, 3, most):
        picture, truth = phantom(count, seed=count, **PHANTOMS[kind])
        verdict = judge(classes_of(picture, inference="em"), truth)
        assert verdict["right_count"] and verdict["accuracy"] > 0.88, count


def test_a_missing_class_is_judged_wrong():
    picture, truth = phantom(3, seed=3)
    verdict = judge(classes_of(picture, n_components=2, inference="em"), truth)
    assert not verdict["right_count"] and verdict["accuracy"] < 0.88 and verdict["coverage"] < 0.7


@pytest.mark.parametrize("bands", [1, 3, 8])
def test_pure_noise_is_one_class(bands):
    assert classes_of(phantom(1, bands=bands)[0]).labels.max() == 1


@pytest.mark.parametrize("size", [64, 128, 512])
def test_a_blank_field_of_whole_numbers_is_one_class(size):
    rng = np.random.default_rng(size)
    for field in (rng.normal(80, 2, (size, size, 3)).round(), rng.poisson(3, (size, size))):
        assert classes_of(field).labels.max() == 1


@pytest.mark.parametrize(
    "kind", ["JPEG 75", "JPEG 90 and low noise", "JPEG 75 and grey", "very uneven light", "speckle"]
)
def test_a_flaw_of_the_instrument_makes_no_classes(kind):
    for count in (2, 3, 4):
        picture, truth = phantom(count, seed=10 + count, **PHANTOMS[kind])
        verdict = judge(classes_of(picture), truth)
        assert verdict["right_count"]
        assert verdict["accuracy"] > (0.85 if kind == "speckle" else 0.97)


def test_thin_lines_and_faint_spots_are_not_taken_for_flaws():
    y, x = np.indices((240, 320))
    lines, spots = (y % 40 < 3) | (x % 40 < 3), np.hypot(y % 40 - 20, x % 40 - 20) < 6
    for truth, paint in ((lines, [160, 90, 100]), (spots, [125, 125, 125])):
        picture = np.random.default_rng(0).normal(np.where(truth[..., None], paint, 100), 10)
        verdict = judge(classes_of(picture), truth.astype(int))
        assert verdict["right_count"] and verdict["accuracy"] > 0.98


def test_small_noisy_patches_are_not_taken_for_speckle():
    picture, truth = phantom(4, seed=1, noise=0, shape=(768, 960))
    picture = np.random.default_rng(0).normal(picture[::3, ::3], 8)
    assert judge(classes_of(picture), truth[::3, ::3])["accuracy"] > 0.98


def test_intervals_cover_the_true_fractions_and_narrow_ones_do_not():
    honest, narrow = [], []
    for seed in range(16):
        kind = ("noisy", "blurred", "grey", "grey and blurred")[seed % 4]
        picture, truth = phantom(3, seed=seed, **PHANTOMS[kind])
        result = classes_of(picture, n_components=3)
        honest.append(judge(result, truth)["coverage"])
        for end in ("fraction_low", "fraction_high"):
            result.details[end] += 0.9 * (result.details["fraction_mean"] - result.details[end])
        narrow.append(judge(result, truth)["coverage"])
    assert np.mean(honest) > 0.9 and np.mean(narrow) < 0.7


def test_fractions_count_pixels_at_full_size_under_a_mask():
    picture = np.random.default_rng(0).normal(50, 2, (900, 1100))
    picture[:, 707:] += 100
    mask = np.indices(picture.shape)[1] >= 100
    table = classes_of(picture, mask=mask).table()
    assert np.allclose(table.fraction, [0.607, 0.393], atol=1e-4)
    assert table.fraction.between(table.fraction_low, table.fraction_high).all()


@pytest.mark.parametrize(
    "inference", ["em", "dram", pytest.param("converged", marks=pytest.mark.slow)]
)
@pytest.mark.parametrize("family", ["mst", "gaussian"])
def test_every_inference_keeps_a_rare_class(inference, family):
    picture, truth = phantom(3, rare=0.01, shape=(120, 150))
    result = classes_of(picture, n_components=3, inference=inference, family=family)
    assert judge(result, truth)["accuracy"] > 0.997
    assert (result.verdict is None) == (inference != "converged")
    assert np.allclose(result.probabilities().sum(axis=2), 1, atol=1e-5)


@pytest.mark.parametrize("shape", [(1, 1), (1, 40), (30, 30, 3), (20, 20, 6)])
def test_a_constant_image_is_one_class(shape):
    assert (classes_of(np.full(shape, 7)).labels == 1).all()


def test_classes_that_cannot_be_told_apart_stay_empty():
    result = classes_of(np.tri(60) * 9, n_components=4)
    assert np.array_equal(result.labels, np.tri(60) + 1)
    assert result.table().area.tolist() == [1770, 1830, 0, 0]


def test_features_can_define_classes():
    picture, truth = phantom(1)[0], phantom(2)[1]
    assert judge(classes_of(picture, features=truth), truth)["accuracy"] > 0.99


@pytest.fixture(scope="module")
def slide():
    picture, truth = phantom(4, seed=3, bands=1)
    order = np.argsort([picture[truth == k].mean() for k in range(4)])
    return picture[..., 0].clip(0, 255).astype(np.uint8), np.argsort(order)[truth] + 1


@pytest.fixture(scope="module")
def model(slide):
    return ClassModel().fit(slide[0])


def test_a_model_agrees_with_the_method_on_its_own_image(slide, model):
    direct = classes_of(slide[0], n_jobs=1)
    assert np.array_equal(model.segment(slide[0]).probabilities(), direct.probabilities())
    assert (direct.labels == slide[1]).mean() > 0.99


def test_a_model_never_rescales(slide, model):
    for k in range(1, 5):
        alone = np.resize(slide[0][slide[1] == k], (90, 90))
        assert (model.segment(alone).labels == k).mean() > 0.99


def test_a_model_reads_other_dtypes_and_sizes(slide, model):
    picture, truth = slide
    expected = model.segment(picture).labels
    for twin in (picture / 255, picture.astype(np.float32), picture * np.uint16(257)):
        assert np.array_equal(model.segment(twin).labels, expected)
    assert (model.segment(np.tile(picture, (3, 3))).labels == np.tile(truth, (3, 3))).mean() > 0.97


def test_images_with_different_classes_share_one_model(slide, tmp_path):
    picture, truth = slide
    Pillow.fromarray(picture).save(tmp_path / "slide.png")
    images = (image for image in (tmp_path / "slide.png", picture[:, :250] / 255))
    model = ClassModel().fit(images, masks=[truth < 3, truth[:, :250] >= 3])
    assert model.n_components == 4
    assert (model.segment(picture).labels == truth).mean() > 0.99


@pytest.mark.parametrize("bands", [3, 12])
def test_a_saved_model_gives_the_same_result(tmp_path, bands):
    picture = phantom(3, bands=bands, blur=1)[0]
    model = ClassModel(3, n_superpixels=600).fit([picture[:128], picture[128:]])
    model.save(tmp_path / "model")
    first, second = (m.segment(picture) for m in (model, ClassModel.load(tmp_path / "model")))
    assert np.array_equal(first.probabilities(), second.probabilities())
    assert first.settings == second.settings and first.table().equals(second.table())


def test_misuse_is_named(slide, model, tmp_path):
    save_arrays(tmp_path / "new.npz", {}, kind="class model", version=99)
    for message, misuse in {
        "not fitted": lambda: ClassModel().segment(slide[0]),
        "images is empty": lambda: ClassModel().fit([]),
        "one entry for each": lambda: ClassModel().fit([slide[0]], masks=[None, None]),
        "is RGB, but the model is for grey": lambda: model.segment(np.zeros((9, 9, 3))),
        "same units": lambda: model.segment(slide[0] * 1e7),
        "takes no features": lambda: ClassModel(features="dinov2"),
        "n_components must be": lambda: ClassModel(0),
        "inference must be": lambda: ClassModel(inference="nuts"),
        "more than the 4 pixels": lambda: classes_of(np.eye(2), n_components=5),
        "version 99": lambda: ClassModel.load(tmp_path / "new.npz"),
    }.items():
        with pytest.raises(ValueError, match=message):
            misuse()


def test_a_model_of_format_1_keeps_its_classes():
    model = ClassModel.load(DATA / "format_1.model.npz")
    colours = np.array([[30, 40, 160], [200, 60, 40], [230, 220, 120]])  # as fitted, dark to light
    layout = np.array([[2, 0], [1, 2]]).repeat(40, axis=0).repeat(40, axis=1)
    image = np.random.default_rng(1).normal(colours[layout], 5).astype(np.uint8)
    assert np.mean(model.segment(image).labels == layout + 1) > 0.99


OLD_MODELS = {  # fitted to these phantoms by the first release, which numbered their classes so
    "grey": ({"n_classes": 4, "seed": 3, "bands": 1}, [4, 1, 3, 2]),
    "bands": ({"n_classes": 4, "seed": 2, "bands": 12}, [3, 1, 2, 4]),
    "texture": ({"n_classes": 3, "seed": 3, "grainy": True, "noise": 4}, [2, 3, 1]),
}


@pytest.mark.parametrize("name", OLD_MODELS)
def test_other_models_of_format_1_keep_their_numbers_and_can_be_saved_again(name, tmp_path):
    options, numbers = OLD_MODELS[name]
    picture, truth = phantom(**options)
    model = ClassModel.load(DATA / f"format_1.{name}.model.npz")
    labels = model.segment(picture).labels
    assert np.mean(labels == np.array(numbers)[truth]) > 0.97
    model.save(tmp_path / "again.npz")
    assert np.array_equal(ClassModel.load(tmp_path / "again.npz").segment(picture).labels, labels)


def test_a_model_of_format_2_keeps_its_classes():
    model = ClassModel.load(DATA / "format_2.model.npz")
    picture, truth = phantom(**OLD_MODELS["bands"][0])
    assert model.normalise and model.n_components == 4
    assert np.mean(model.segment(picture / 2).labels == np.array([3, 1, 2, 4])[truth]) > 0.99


def test_a_result_survives_saving(tmp_path):
    result = classes_of(data.coins(), n_components=3)
    result.save(tmp_path)
    loaded = load_result(tmp_path)
    assert np.array_equal(loaded.probabilities(), result.probabilities())
    assert np.array_equal(loaded.boundary, result.boundary) and loaded.table().equals(
        result.table()
    )
    table, across = result.table(), np.diff(result.labels, axis=1) != 0
    assert np.allclose(table.fraction_mean, result.probabilities().mean(axis=(0, 1), dtype=float))
    assert (result.boundary[:, 1:][across] >= 0.5).all()


def test_threads_units_and_masked_values_change_nothing():
    picture = np.tile(data.immunohistochemistry()[:300], (1, 2, 1))
    mask = np.hypot(*(np.indices(picture.shape[:2]) - 150)) > 60
    expected = classes_of(picture, mask=mask, n_jobs=1)
    for twin in (picture / 255, picture * np.uint16(257), np.where(mask[..., None], picture, 1e9)):
        found = classes_of(twin, mask=mask, n_jobs=2)
        assert np.array_equal(found.probabilities(), expected.probabilities())
    assert np.array_equal(expected.labels > 0, mask)


@given(st.integers(1, 40), st.integers(1, 40), st.sampled_from([1, 3, 4]), st.integers(0, 5))
def test_any_small_image_gets_probabilities_and_intervals(height, width, bands, count):
    rng = np.random.default_rng([height, width, count])
    picture = rng.integers(0, rng.choice([2, 256]), (height, width, bands)).cumsum(axis=count % 2)
    mask = rng.random((height, width)) < 0.8
    mask[0, 0] = True
    result = classes_of(picture, mask=mask, n_components=min(count, mask.sum()) or None)
    table = result.table()
    assert np.allclose(result.probabilities().sum(axis=2), mask, atol=1e-5)
    assert np.array_equal(result.components, result.labels)
    assert table.fraction.between(table.fraction_low - 1e-6, table.fraction_high + 1e-6).all()


def three_covers(levels, noise=3):
    y, x = np.indices((240, 320))
    truth = np.where(np.hypot(y - 120, x - 95) < 50, 2, x > 175)
    return np.random.default_rng(0).normal(np.array(levels)[truth], noise), truth


@pytest.mark.parametrize("count", [None, 3])
@pytest.mark.parametrize("kind", ["collar", "banner", "untagged", "glint"])
def test_a_fill_takes_no_class_from_the_field(kind, count):
    picture, truth = three_covers([110, 122, 134])
    y, x = np.indices(truth.shape)
    fill = {
        "collar": np.abs(y - 120) / 170 + np.abs(x - 160) / 220 > 1,
        "banner": y >= 210,
        "untagged": x < 8,
        "glint": np.hypot(y - 40, x - 250) < 16,
    }[kind]
    picture[fill] = {"untagged": -9999, "glint": 65535}.get(kind, 0)
    if kind == "banner":
        picture[220:230, 200:300] = 255
    result = classes_of(picture, n_components=count)
    assert match(result.labels, (truth + 1) * ~fill)[1].min() > 0.97
    if count is None:
        assert np.mean(result.labels[~fill] == np.bincount(result.labels[fill]).argmax()) < 0.001
    else:
        table, true = result.table(), np.bincount(truth[~fill]) / (~fill).sum()
        assert not result.labels[fill].any() and np.allclose(table.fraction, true, atol=0.01)
        assert ((table.fraction_low <= true) & (true <= table.fraction_high)).all()
        assert "fill" in result.image.notes[0]


@pytest.mark.parametrize("count", [None, 2])
def test_saturated_glass_is_a_class(count):
    picture, truth = three_covers([0, 0, 120])
    result = classes_of(np.where(truth == 2, picture, 255), n_components=count)
    assert np.mean(result.labels == np.where(truth == 2, 1, 2)) > 0.995


@pytest.mark.parametrize("noise", [0, 3])
def test_print_keeps_its_letters(noise):
    page = Pillow.new("L", (420, 300), 255)
    for row in range(20, 280, 30):
        font = ImageFont.load_default(24)
        ImageDraw.Draw(page).text((15, row), "a sample line of printed words on a page", 30, font)
    picture = np.random.default_rng(0).normal(page, noise)
    assert iou(classes_of(picture, n_components=2).labels == 1, np.array(page) < 143) > 0.85


def vignetted(fall, centre=(150, 200)):
    y, x = np.indices((300, 400))
    cells = np.hypot(y % 100 - 50, x % 100 - 50) < 12
    distance = np.hypot(y - centre[0], x - centre[1])
    light = 1 - fall * (distance / distance.max()) ** 2
    return np.random.default_rng(0).normal(np.where(cells, 1300, 1000) * light, 15), cells


@pytest.mark.parametrize("centre", [(150, 200), (0, 0)])
def test_cells_under_uneven_light_are_a_class_and_no_threshold_finds_them(centre):
    picture, cells = vignetted(0.4, centre)
    assert iou(classes_of(picture).labels == 2, cells) > 0.95
    assert max(iou(picture > level, cells) for level in range(600, 1300, 20)) < 0.85


def test_a_model_follows_the_light_into_a_crop_and_into_other_images():
    (picture, cells), (other, _) = vignetted(0.4), vignetted(0.3, (0, 0))
    for model in (ClassModel(2).fit(picture), ClassModel(2).fit([picture, other])):
        assert iou(model.segment(picture[:110, :130]).labels == 2, cells[:110, :130]) > 0.95
        assert iou(model.segment(other).labels == 2, cells) > 0.95


def test_small_objects_and_thin_lines_survive_in_a_large_image():
    picture = np.random.default_rng(0).normal(120, 4, (2100, 2100)).astype(np.float32)
    y, x = np.ogrid[:2100, :2100]
    spots, line = np.hypot(y % 300 - 150, x % 300 - 150) < 4, np.abs(x - 1030 - y // 50 + 0.5) < 1
    labels = classes_of(picture + 70 * (spots & ~line) - 70 * line).labels
    assert iou(labels == 1, line) > 0.9 and iou(labels == 3, spots & ~line) > 0.85


def particles(count, radius, contrast, covers):
    """A few soft discs on a ground of one or two covers, and where they are."""
    rng, (y, x) = np.random.default_rng(count), np.indices((600, 600))
    places = rng.permutation(np.argwhere(np.ones((12, 12))))[:count] * 48 + 36
    inside = np.min([np.hypot(y - row, x - column) for row, column in places], axis=0) < radius
    ground = 125 - contrast / 2 + 25 * (covers - 1) * (x > 300)
    share = ndimage.gaussian_filter(1.0 * inside, 1)
    return rng.normal(ground + share * (125 + contrast / 2 - ground), 3), inside


@pytest.mark.parametrize("covers", [1, 2])
@pytest.mark.parametrize("contrast", [-110, 110])
@pytest.mark.parametrize(("count", "radius"), [(2, 5), (30, 3)])
def test_a_few_particles_are_a_class(count, radius, contrast, covers):
    picture, inside = particles(count, radius, contrast, covers)
    for result in (classes_of(picture), classes_of(picture, n_components=covers + 1)):
        label = 1 if contrast < 0 else covers + 1
        assert result.labels.max() == covers + 1 and iou(result.labels == label, inside) > 0.6
        row = result.table().set_index("label").loc[label]
        assert row.fraction_low <= inside.mean() <= row.fraction_high


def test_the_noise_of_a_corner_is_no_class():
    for seed in range(500, 520):
        rng = np.random.default_rng(seed)
        for field in (rng.poisson(1, (64, 64)), rng.normal(80, 8, (64, 64))):
            assert classes_of(field).labels.max() == 1


@pytest.mark.parametrize("noise", [0, 4])
@pytest.mark.parametrize("contrast", [-70, 70])
@pytest.mark.parametrize("kind", ["one wide", "two wide", "slanting", "grid"])
def test_a_thin_line_on_a_plain_ground_is_a_class(kind, contrast, noise):
    y, x = np.indices((400, 400))
    line = {
        "one wide": x == y // 2 + 100,
        "two wide": (y == 201) | (y == 202),
        "slanting": np.abs(x - y / 2 - 100) < 1,
        "grid": (x % 60 == 30) | (y % 60 == 30),
    }[kind]
    labels = classes_of(np.random.default_rng(0).normal(120 + contrast * line, noise)).labels
    assert labels.max() == 2 and iou(labels == 1 + (contrast > 0), line) > 0.8


def test_a_class_that_is_asked_for_goes_to_rare_spots_between_two_shades():
    picture, spots = particles(20, 4, 0, 1)
    halves = np.indices(picture.shape)[1] > 300
    labels = classes_of(picture + ~spots * (100 * halves - 50), n_components=3).labels
    assert iou(labels == 2, spots) > 0.85


def test_close_shades_in_strong_noise_are_told_apart():
    truth = np.indices((480, 480)).max(axis=0) // 80
    for seed in range(4):
        picture = np.random.default_rng(seed).normal(60 + 28 * truth, 15)
        assert np.mean(classes_of(picture).labels == truth + 1) > 0.97


def test_the_sample_alone_misses_a_few_particles(monkeypatch):
    monkeypatch.setattr(mixture, "with_rare_materials", lambda _, rows, groups, *__: (rows, groups))
    assert classes_of(particles(2, 5, -110, 1)[0]).labels.max() == 1


def test_hot_pixels_on_a_blank_field_are_no_class():
    rng = np.random.default_rng(0)
    picture = rng.normal(100, 3, (600, 600)) + 60 * (rng.random((600, 600)) < 0.003)
    assert classes_of(picture).labels.max() == 1


def test_a_grain_of_dust_changes_few_labels(monkeypatch):
    picture = data.immunohistochemistry() + np.float32(250)
    distance = np.hypot(*(np.indices(picture.shape[:2]) - 60))
    dusty = picture * (1 - 0.9 * np.exp(-((distance / 4) ** 4)))[..., None]

    def kept():
        first, second = (classes_of(each, n_components=3).labels for each in (picture, dusty))
        return np.mean(first == second)

    assert kept() > 0.95
    monkeypatch.setattr(method, "without_dust", lambda _, valid, rgb: valid)
    assert kept() < 0.9


def test_a_label_does_not_depend_on_the_extent():
    picture = data.immunohistochemistry()
    model = ClassModel(3).fit(picture)
    whole, crop = model.segment(picture).labels, picture[100:400, 50:300]
    inner = np.s_[40:-40, 40:-40]
    assert np.array_equal(model.segment(crop).labels[inner], whole[100:400, 50:300][inner])
    larger = model.segment(np.tile(picture, (2, 3, 1))).labels
    assert np.array_equal(larger[512:, 512:1024][inner], whole[inner])
    assert (
        np.mean(classes_of(picture[:200, :200], n_components=3).labels == whole[:200, :200]) < 0.9
    )


@pytest.mark.parametrize("name", ["gravel", "grass", "brick", "moon", "immunohistochemistry"])
def test_a_structured_image_is_not_one_class(name):
    assert np.sort(classes_of(getattr(data, name)()).table().fraction)[-1] < 0.99


def test_intervals_of_reruns_and_flips_overlap():
    picture = data.immunohistochemistry()[:300, :300]
    runs = [(picture, 0), (picture, 1), (picture[::-1], 2), (picture[:, ::-1], 3)]
    found = [classes_of(each, n_components=3, seed=seed).details for each, seed in runs]
    low, mean, high = (
        np.array([x[f"fraction_{e}"] for x in found]) for e in ("low", "mean", "high")
    )
    assert (low.max(axis=0) < high.min(axis=0)).all() and np.ptp(mean, axis=0).min() > 0


def test_a_model_warns_of_another_exposure_unless_it_normalises(slide, model):
    picture, truth = slide
    darker = (picture * 0.7).astype(np.uint8)
    with pytest.warns(OutsideModelWarning, match="outside what the model was fitted on"):
        result = model.segment(darker)
    assert "outside" in result.image.notes[0] and np.mean(result.labels == truth) < 0.8
    with warnings.catch_warnings(action="error"):
        assert not model.segment(picture[:100]).image.notes
        normalising = ClassModel(4, normalise=True).fit([picture, darker])
        assert np.mean(normalising.segment(picture * 0.5 + 9).labels == truth) > 0.99
    with pytest.raises(TypeError, match="normalise must be"):
        ClassModel(normalise="yes")


def test_noise_along_a_mask_is_no_class(slide):
    picture, truth = (np.tile(each, (4, 4)) for each in slide)
    for seed in range(6):
        assert classes_of(picture, mask=truth < 3, seed=seed).labels.max() == 2


def test_a_model_of_large_images_is_fitted_on_patches_of_each(slide):
    picture, truth = (np.tile(each, (4, 4)) for each in slide)
    model = ClassModel().fit([picture, picture], masks=[truth < 3, truth >= 3])
    assert model.verdict is None and np.mean(model.segment(slide[0]).labels == slide[1]) > 0.99


def test_the_shared_cases(cases):
    table = classes_of(cases / "vignette.tif").table()
    assert len(table) == 2 and abs(table.fraction[1] - 0.032) < 0.002
    page = read_image(cases / "printed_page.png").pixels[..., 0]
    assert (
        iou(classes_of(page, n_components=2).labels == 1, page <= np.quantile(page, 0.107)) > 0.85
    )
    for name in ("black_collar.tif", "banner.png"):
        field = read_image(cases / name).pixels[:480, :, 0] > 0
        for count in (None, 3):
            labels = classes_of(cases / name, n_components=count).labels[:480][field]
            assert np.count_nonzero(np.bincount(labels) > 0.01 * len(labels)) == 3


@pytest.mark.parametrize("name", ["membranes", "superalloy"])
def test_real_micrographs_beat_pixel_clustering(fields, name):
    gains = []
    for image, classes in map(read_field, field_samples(fields, name)[:4]):
        count = int(classes.max())
        ours, theirs = classes_of(image, n_components=count), cluster_pixels(image, count, "KMeans")
        gains.append(match(ours.labels, classes)[1].mean() - match(theirs, classes)[1].mean())
        assert classes_of(image).table().fraction.max() < 0.95
    assert np.mean(gains) > 0.04


def test_a_ramp_of_light_on_real_textures_costs_little(fields, monkeypatch):
    real = [read_field(sample) for sample in field_samples(fields, "superalloy")]

    def miou(gain):
        found = [(classes_of(image.pixels * gain, n_components=3), truth) for image, truth in real]
        return np.mean([match(result.labels, truth)[1].mean() for result, truth in found])

    even, ramp = miou(1), np.linspace(1, 0.7, 512)[:, None]
    assert miou(ramp) > even - 0.05
    monkeypatch.setattr(method, "fit_light_on_texture", lambda *_: None)
    assert miou(ramp) < even - 0.05
