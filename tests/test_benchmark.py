import shutil

import numpy as np
import PIL.Image
import pytest

import superseg_nb as ss
from superseg_nb.evaluation import benchmark
from superseg_nb.evaluation.baselines import baseline
from superseg_nb.evaluation.datasets import CUT_LEVELS, load_dataset
from superseg_nb.evaluation.scenes import make_scene


def evaluate(*arguments, **options):
    return benchmark.evaluate(*arguments, **{"n_jobs": 1, "progress": False} | options)


@pytest.fixture
def dataset(tmp_path):
    for seed in (0, 1):
        for name, array in zip(
            ("images", "labels"), make_scene("laboratory", seed=seed), strict=True
        ):
            (tmp_path / name).mkdir(exist_ok=True)
            small = array[::4, :: 4 + seed].astype(np.uint8)
            PIL.Image.fromarray(small).save(tmp_path / name / f"{seed}.png")
    return tmp_path


@pytest.mark.parametrize("method", ["consensus", "paper", "classes", "baseline"])
def test_the_default_row_scores_what_a_user_gets(dataset, method):
    options = {} if method == "baseline" else {"inference": "em"}
    (sample,) = load_dataset(dataset)[:1]
    pixels = ss.read_image(sample.image).pixels
    if method == "baseline":
        labels = baseline(pixels)
    else:
        labels = ss.segment(pixels, method=method, **options).labels
    found = evaluate(dataset, method=method, limit=1, **options)
    assert found.default.ods() == pytest.approx(ss.scores(labels, sample.truths()))
    assert found.sweep.ois().voi <= found.default.ods().voi + 1e-12


def test_levels_are_the_results_cuts_and_covering_is_weighted_by_area(dataset):
    samples, index = load_dataset(dataset), 29
    cuts = [ss.segment(sample.image).cut(level=CUT_LEVELS[index]) for sample in samples]
    each = np.array([ss.scores(cut, s.truths()) for cut, s in zip(cuts, samples, strict=True)])
    expected = [*each.mean(axis=0)[:2], np.average(each[:, 2], weights=[cut.size for cut in cuts])]
    assert evaluate(dataset).sweep.curve()[index] == pytest.approx(expected)


def test_saved_results_score_as_the_method_does(dataset):
    for sample in load_dataset(dataset):
        ss.segment(sample.image).save(dataset / "out")
    assert evaluate(dataset, labels=dataset / "out").default.ods() == pytest.approx(
        evaluate(dataset).default.ods()
    )


def test_a_rerun_resumes_but_notices_a_changed_file(dataset, monkeypatch):
    shutil.copytree(dataset / "labels", dataset / "theirs")
    options = {"labels": dataset / "theirs", "cache": dataset / "cache"}
    assert evaluate(dataset, **options).default.ods() == (1, 0, 1)
    PIL.Image.new("L", (120, 80)).save(dataset / "theirs" / "0.png")
    read, opened = benchmark.read_image, []
    monkeypatch.setattr(
        benchmark, "read_image", lambda path: opened.append(path.name) or read(path)
    )
    assert [row["voi"] > 0 for row in evaluate(dataset, **options).per_image()] == [True, False]
    assert opened == ["0.png"]


def test_bad_requests_are_named(dataset):
    with pytest.raises(ValueError, match="either method or labels"):
        evaluate(dataset, method="paper", labels=dataset)
    with pytest.raises(TypeError, match="n_segments is not an option"):
        evaluate(dataset, method="felzenszwalb", n_segments=3)
    PIL.Image.new("L", (3, 3)).save(dataset / "labels" / "1.png")
    with pytest.raises(ValueError, match="1.png: truths has a map of shape"):
        evaluate(dataset, method="felzenszwalb")


def test_contour_maps_give_berkeleys_best_covering_of_each_image(bsds500):
    found = evaluate(bsds500, labels=bsds500 / "ucm2", limit=3)
    official = np.loadtxt(bsds500 / "ucm2/test_eval/eval_cover_img.txt")[:3, 2]
    assert [row["covering"] for row in found.per_image()] == pytest.approx(official, abs=1e-6)
