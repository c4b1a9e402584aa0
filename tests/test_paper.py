import subprocess
import sys

import numpy as np
import pytest
from skimage import data, measure, transform
from sklearn.gaussian_process import GaussianProcessRegressor

import superseg_nb as ss
from superseg_nb.bayes.inference import fit_mixture
from superseg_nb.methods.paper import selector
from superseg_nb.methods.paper.method import COMPONENTS

PHOTO = data.chelsea()[::2, ::2]


def paper(image, **options):
    return ss.segment(image, method="paper", **{"inference": "em"} | options)


def stripes(colours, noise=3):
    truth = np.repeat(np.arange(len(colours)), 180 // len(colours))[None].repeat(120, axis=0)
    pixels = np.array(colours)[truth] + np.random.default_rng(0).normal(0, noise, (120, 180, 3))
    return pixels, truth


def test_default_samples_every_k_and_ignores_the_number_of_threads():
    one, two = (ss.segment(PHOTO, method="paper", n_jobs=n_jobs) for n_jobs in (1, 2))
    assert one.settings["inference"] == "dram" and one.verdict is None
    assert one.details["n_components"].tolist() == list(COMPONENTS)
    assert np.array_equal(one.labels, two.labels)
    assert np.array_equal(one.uncertainty, two.uncertainty)
    assert not np.array_equal(one.uncertainty, paper(PHOTO).uncertainty)


@pytest.mark.parametrize("family", ["mst", "gaussian"])
def test_labels_are_the_connected_pieces_of_the_components(family):
    result = paper(PHOTO, n_components=5, family=family)
    assert result.probabilities().shape == (*PHOTO.shape[:2], 5)
    pieces = measure.label(result.components, connectivity=1)
    assert ss.scores(result.labels, [pieces]) == (1, 0, 1)


@pytest.mark.parametrize(
    ("select", "column", "best"),
    [
        ("pri", "predicted_pri", np.argmax),
        ("voi", "predicted_voi", np.argmin),
        ("bic", "bic", np.argmin),
    ],
)
def test_each_rule_picks_its_own_best(select, column, best):
    result = paper(PHOTO, select=select)
    assert result.settings["n_components"] == COMPONENTS[best(result.details[column])]
    assert (result.details["predicted_pri_sd"] > 0).all()


@pytest.mark.parametrize("select", ["pri", "voi", "bic"])
@pytest.mark.parametrize("n_colours", [2, 3, 4])
def test_plain_stripes_are_recovered(n_colours, select):
    colours = [(200, 40, 40), (40, 170, 60), (50, 60, 210), (230, 220, 90)]
    pixels, truth = stripes(colours[:n_colours])
    assert ss.scores(paper(pixels, select=select).labels, [truth]).covering > 0.95


def test_the_choice_survives_other_sizes_and_channels():
    large = transform.rescale(PHOTO, 4, channel_axis=2)
    bands = np.dstack([PHOTO, PHOTO[..., ::-1] / 2, PHOTO.mean(axis=2)])
    results = [paper(image) for image in (PHOTO, large, PHOTO[::3, ::3], PHOTO[..., 1], bands)]
    results += [paper(PHOTO, n_superpixels=n) for n in (100, 3000)]
    assert all(2 <= result.settings["n_components"] <= 8 for result in results)


@pytest.mark.parametrize("options", [{}, {"n_components": 3}, {"select": "bic"}])
def test_a_constant_image_is_one_region(options):
    result = ss.segment(np.full((40, 50, 3), 7), method="paper", **options)
    assert (result.labels == 1).all() and not result.uncertainty.any()


@pytest.mark.parametrize("shape", [(1, 1), (1, 2), (2, 2, 3), (1, 60), (5, 4, 3)])
def test_tiny_images_work(shape):
    pixels = np.random.default_rng(0).random(shape)
    labels = ss.segment(pixels, method="paper").labels
    assert labels.shape == shape[:2] and labels.min() == 1


def test_more_components_than_superpixels_is_refused():
    with pytest.raises(ValueError, match="n_components=5000 is more than"):
        paper(PHOTO, n_components=5000)


def test_masked_values_have_no_influence():
    mask = np.ones(PHOTO.shape[:2], bool)
    mask[30:90, 50:120] = False
    result = paper(PHOTO, mask=mask)
    assert np.array_equal(result.labels == 0, ~mask)
    assert np.array_equal(result.labels, paper(PHOTO * mask[..., None], mask=mask).labels)


def test_the_stored_grid_is_the_gaussian_process(monkeypatch):
    random, grid = np.random.default_rng(0), np.array([2, 4, 8])
    misfits = random.uniform(3, 8, (20, 1)) - np.log(grid) * random.uniform(0.3, 1, (20, 1))
    scores = np.sin(misfits / 3) * np.log(grid) + random.normal(0, 0.05, misfits.shape)
    processes, fit = [], GaussianProcessRegressor.fit
    monkeypatch.setattr(
        GaussianProcessRegressor, "fit", lambda gp, x, y: processes.append(gp) or fit(gp, x, y)
    )
    trained = selector.fit_selector(grid, misfits, np.tile(grid, (20, 1)), np.dstack([scores] * 2))
    exact = processes[0].predict(processes[0].X_train_, return_std=True)
    stored = np.hstack([trained.predict("pri", grid, row) for row in misfits])
    assert np.allclose(stored, exact, atol=0.005)


def test_choosing_needs_no_scikit_learn():
    code = (
        "import sys, numpy as np; from superseg_nb.methods.paper.selector import load_selector;"
        "load_selector().choose('pri', np.array([2, 3]), np.array([6.0, 5.0]));"
        "sys.exit('sklearn' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_chain_from_an_earlier_fit_is_the_chain_that_would_have_followed_it():
    rows, rng = np.random.default_rng(0).normal(size=(200, 2)), np.random.default_rng(1)
    start, chain = fit_mixture(rows, 2, seed=rng), {"inference": "dram", "n_steps": 200}
    resumed = fit_mixture(rows, 2, seed=rng, start=start, **chain)
    assert np.array_equal(resumed.draws.means, fit_mixture(rows, 2, seed=1, **chain).draws.means)
    for count, options in ((3, chain), (2, {})):
        with pytest.raises(ValueError, match="start"):
            fit_mixture(rows, count, start=start, **options)
