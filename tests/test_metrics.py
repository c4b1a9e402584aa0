import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from skimage.metrics import variation_of_information
from sklearn.metrics import rand_score

from superseg_nb.evaluation.datasets import read_label_maps
from superseg_nb.evaluation.metrics import Overlap, Sweep, interval, score_each, scores

label_maps = arrays(np.int64, (5, 7), elements=st.integers(0, 5), fill=st.nothing())


def naive_covering(labels, truth):
    return sum(
        region.mean()
        * max((region & (labels == a)).sum() / (region | (labels == a)).sum() for a in labels.flat)
        for region in (truth == g for g in np.unique(truth))
    )


@given(label_maps, label_maps)
def test_agrees_with_other_implementations(labels, truth):
    expected = (
        rand_score(truth.ravel(), labels.ravel()),
        variation_of_information(truth, labels).sum(),
        naive_covering(labels, truth),
    )
    assert scores(labels, [truth]) == pytest.approx(expected, abs=1e-12)


@given(label_maps, label_maps)
def test_no_label_value_is_special(labels, truth):
    extreme = np.array([0, -1, 2**63 - 1, -(2**63), 255, 2**53 + 1])
    expected = pytest.approx(scores(labels, [truth]))
    assert scores(extreme[labels], [np.asfortranarray(truth, dtype=float)]) == expected
    assert scores(labels.astype(np.uint8), extreme[truth]) == expected


@given(label_maps, label_maps, arrays(np.int8, (3, 5)))
def test_a_grouping_of_atoms_scores_as_its_by_pixel_map(atoms, truth, groups):
    atoms[0, 0] = 5
    by_pixel = [score_each(row[atoms - 1], [truth, atoms], mask=atoms > 0) for row in groups]
    assert np.allclose(Overlap(atoms, [truth, atoms]).score(groups), by_pixel)


def test_masked_pixels_do_not_count():
    labels = np.array([[1, 1, 2, np.nan]])
    assert scores(labels, [[[5, 5, 0, 5]]], mask=np.isfinite(labels)) == (1, 0, 1)


def test_one_pixel_and_one_region_per_pixel():
    assert scores([[3]], [[[0]]]) == (1, 0, 1)
    each = np.arange(250_000).reshape(500, 500)
    assert scores(each, [each.T]) == (1, 0, 1)


@pytest.mark.parametrize(
    ("labels", "truths", "mask", "cause"),
    [
        ([[1, 2]], [], None, "truths is empty"),
        ([[1, 2]], [[[1], [2]]], None, "shape"),
        ([[1, 2]], [[[1, 2]]], [True], "mask has shape"),
        ([[1, 2]], [[[1, 2]]], [[False, False]], "no pixel"),
        ([[0.5, 2]], [[[1, 2]]], None, "labels must hold whole"),
        ([[1, 2]], [[["a", "b"]]], None, "truths must hold whole"),
    ],
)
def test_bad_input_is_named(labels, truths, mask, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        scores(labels, truths, mask=mask)


def test_equals_berkeleys_results_for_its_five_examples(bsds500):
    bench = bsds500 / "bench"
    tables = []
    for path in sorted((bench / "segs").glob("*.mat")):
        truths = read_label_maps(bench / "groundTruth" / path.name)
        tables.append(np.array([score_each(each, truths) for each in read_label_maps(path)]))
    sweep = Sweep.of(tables)
    official = {path.stem: np.loadtxt(path) for path in (bench / "test_5").glob("*.txt")}
    # Berkeley's code passes each image's scores and covered pixels through files of six digits.
    six_digits = np.vectorize(lambda value: float(f"{value:g}"))
    units = np.ones_like(sweep.means)
    units[..., 2] = sweep.weights[:, None] * truths[0].size
    rounded = Sweep(six_digits(sweep.means * units) / units, sweep.closest, sweep.weights)

    def figures(sweep):
        ods, ois, curve = sweep.ods(), sweep.ois(), sweep.curve()
        return np.r_[
            ods.pri, ois.pri, ods.voi, ois.voi, ods.covering, ois.covering, curve.T.ravel()
        ]

    expected = np.r_[
        official["eval_RI_VOI"][[1, 2, 4, 5]],
        official["eval_cover"][1:3],
        official["eval_RI_VOI_thr"][:, 1:].T.ravel(),
        official["eval_cover_th"][:, 1],
    ]
    assert six_digits(figures(rounded)).tolist() == expected.tolist()
    assert figures(sweep) == pytest.approx(expected, rel=5e-6)


def test_pairing_finds_a_small_steady_gain_that_shuffling_hides():
    random = np.random.default_rng(0)
    tables = random.uniform(0.3, 0.9, (60, 1, 1, 3))
    worse, better = Sweep.of(tables), Sweep.of(tables + random.normal(0.01, 0.005, tables.shape))
    assert (interval(better, minus=worse, n_resamples=300)[0] > 0).all()
    shuffled = worse.take(random.permutation(60))
    assert (interval(better, minus=shuffled, n_resamples=300)[0] < 0).all()
