"""Training, and the experiments that judge it, in small."""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import PIL.Image
import pytest

import superseg_nb as ss
from experiments import ablation, consensus
from experiments.study import Study
from superseg_nb.cli.main import run
from superseg_nb.evaluation.benchmark import evaluate
from superseg_nb.evaluation.metrics import Sweep
from superseg_nb.evaluation.scenes import make_scene
from superseg_nb.methods.consensus.examples import Picture, make_example
from superseg_nb.methods.consensus.merge_model import installed_model
from superseg_nb.methods.consensus.training import CUTS, best_cut

QUIETLY = {"n_jobs": 1, "progress": False}
SPLITS = {"train": range(4), "val": range(4, 6), "test": range(6, 9)}


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dataset")
    for split, seeds in SPLITS.items():
        for seed in seeds:
            pixels, truth = make_scene("laboratory", seed=seed)
            for name, array in {"images": pixels, "labels": truth.astype(np.uint16)}.items():
                (folder / name / split).mkdir(parents=True, exist_ok=True)
                PIL.Image.fromarray(array[::2, ::2]).save(folder / name / split / f"{seed}.png")
    return folder


@pytest.fixture
def study(dataset):
    study = Study.read(Path(__file__).parents[1] / "settings.ini")
    return replace(study, dataset=dataset, running=QUIETLY)


@pytest.fixture
def opened_splits(dataset):
    """The splits of which Python opens or lists anything while the test runs."""
    found, listening = set(), [True]

    def hear(event, arguments):
        if listening and event in ("open", "os.listdir", "os.scandir"):
            path = Path(str(arguments[0]))
            if path.is_relative_to(dataset):
                found.update(SPLITS.keys() & path.relative_to(dataset).parts)

    sys.addaudithook(hear)
    yield found
    listening.clear()


def test_training_makes_working_weights_without_the_test_split(
    dataset, opened_splits, tmp_path, monkeypatch
):
    shipped = installed_model().pair_network.hidden_weights
    command = ["train", str(dataset), "-o", str(tmp_path), "--only", "selector", "consensus"]
    assert run([*command, "-j", "1"]) == 0
    assert opened_splits == {"train", "val"}

    monkeypatch.setenv("SUPERSEG_WEIGHTS", str(tmp_path))
    assert installed_model().cut in CUTS
    assert not np.array_equal(installed_model().pair_network.hidden_weights, shipped)
    trained, untrained = (
        evaluate(dataset, split="test", calibrated=calibrated, **QUIETLY).default.ods()
        for calibrated in (True, False)
    )
    assert trained.voi < untrained.voi and trained.pri > 0.9
    assert "test" in opened_splits  # so it would have been heard
    assert (
        ss.segment(dataset / "images/test/6.png", method="paper", inference="em").labels.max() > 1
    )


def sweep_of(pri=0.8, voi=1.5, covering=0.6):
    curves = np.column_stack(np.broadcast_arrays(pri, voi, covering, CUTS)[:3])
    return Sweep.of([curves[:, None]])


@pytest.mark.parametrize("peak", [0.28, 0.36, 0.42])
def test_the_best_cut_is_at_each_metrics_peak(peak):
    loss = (CUTS - peak) ** 2
    for sweep in (sweep_of(pri=-loss), sweep_of(voi=loss), sweep_of(covering=-loss)):
        assert best_cut(sweep) == peak


def test_the_best_cut_keeps_away_from_a_cliff():
    rising_to_a_cliff = np.where(CUTS <= 0.44, 0.8 + CUTS / 100, 0.5)
    assert CUTS[rising_to_a_cliff.argmax()] == 0.44
    assert best_cut(sweep_of(pri=rising_to_a_cliff)) == 0.38


def first_rows(rows):
    return {row["predictor"]: row for row in rows if row["tenth"] == 0}


def test_the_calibration_measurement_tells_an_honest_boundary_from_a_timid_one(
    bsds500, study, monkeypatch
):
    def validation_for_test(self, split, samples=Study.samples):
        return samples(self, "val" if split == "test" else split)

    monkeypatch.setattr(Study, "samples", validation_for_test)
    study = replace(study, dataset=bsds500, limit=12)
    honest = first_rows(consensus.reliability(study))
    assert honest["boundary"]["ece"] < 0.03
    assert honest["boundary"]["brier"] < honest["calibrated gradient"]["brier"]

    def timid(pixels, **options):
        result = ss.segment(pixels, **options)
        result.pair_boundary /= 2
        return result

    monkeypatch.setattr(consensus, "segment", timid)
    assert first_rows(consensus.reliability(study))["boundary"]["ece"] > 0.03


def test_an_ablation_hides_what_it_names_and_nothing_else():
    pixels, truth = make_scene("laboratory")
    example = make_example(Picture(pixels, [truth]), n_superpixels=200)
    whole, hidden = example.stage.graph, ablation.without(example, ["paper", "spot_histogram"])
    regions, edges = hidden.stage.graph.regions, hidden.stage.graph.edges
    assert whole.edges.keys() - edges.keys() == {"paper_coarse_vote", "paper_fine_vote"}
    assert len(whole.regions) - len(regions) == 2
    assert regions["spot_histogram"].std() == 0 < regions["hue_histogram"].std()
    assert not np.allclose(edges["probability"], whole.edges["probability"])


@pytest.mark.slow
def test_the_ablation_runs_to_its_end(study):
    rows = {row["variant"]: row for row in ablation.ablation(replace(study, limit=1))}
    assert ablation.HIDDEN.keys() < rows.keys()
    assert rows["everything"]["d_voi"] == 0 != rows["nothing trained"]["d_voi"]


def test_the_calibration_measurement_scores_a_framed_picture_on_its_own_borders(monkeypatch):
    pixels, truth = make_scene("laboratory")
    framed = Picture(np.pad(pixels, ((30, 30), (30, 30), (0, 0))), [np.pad(truth + 1, 30)])
    monkeypatch.setattr(consensus, "read_picture", lambda _: framed)
    found = consensus._borders(None)
    assert len(found["drawn"]) != len(found["boundary"])
    assert np.mean((found["boundary"] - found["drawn_on_ours"]) ** 2) < 0.05
