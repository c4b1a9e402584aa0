"""The classes method and `ClassModel`, on phantoms whose truth is known."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image as Pillow

from experiments.phantoms import PHANTOMS, judge, phantom
from superseg_nb import ClassModel
from superseg_nb.core.image import as_image
from superseg_nb.core.store import save_arrays
from superseg_nb.methods.classes.method import segment_classes
from superseg_nb.pipeline.scene import prepare


def classes_of(picture, *, features=None, mask=None, **options):
    return segment_classes(prepare(as_image(picture, mask=mask), features=features), **options)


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


def test_features_and_columns_can_define_classes():
    picture, truth = phantom(1)[0], phantom(2)[1]
    assert judge(classes_of(picture, features=truth), truth)["accuracy"] > 0.99
    prepared = prepare(as_image(picture))
    left = prepared.centroids[:, 1:] < 160
    assert segment_classes(prepared, columns=1.0 * left).settings["n_components"] == 2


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
        "more than the 4 superpixels": lambda: classes_of(np.eye(2), n_components=5),
        "version 99": lambda: ClassModel.load(tmp_path / "new.npz"),
    }.items():
        with pytest.raises(ValueError, match=message):
            misuse()


def test_a_model_of_format_1_keeps_its_classes():
    model = ClassModel.load(Path(__file__).parent / "data" / "format_1.model.npz")
    colours = np.array([[30, 40, 160], [200, 60, 40], [230, 220, 120]])  # as fitted, dark to light
    layout = np.array([[2, 0], [1, 2]]).repeat(40, axis=0).repeat(40, axis=1)
    image = np.random.default_rng(1).normal(colours[layout], 5).astype(np.uint8)
    assert np.mean(model.segment(image).labels == layout + 1) > 0.99
