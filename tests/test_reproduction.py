import json
import runpy
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import superseg_nb as ss
from experiments import paper
from experiments.study import Study
from superseg_nb.evaluation.benchmark import evaluate
from superseg_nb.methods.paper.method import N_SUPERPIXELS
from superseg_nb.methods.paper.selector import load_selector
from superseg_nb.methods.paper.training import Variant, run_trials, train_selector

ROOT = Path(__file__).parents[1]
QUIETLY = {"n_jobs": 1, "progress": False}
FIGURES = json.loads((ROOT / "nbs/reproduction/01_figures.ipynb").read_text(encoding="utf-8"))
CODE = [cell for cell in FIGURES["cells"] if cell["cell_type"] == "code"]


@pytest.fixture
def study(bsds500):
    return replace(Study.read(ROOT / "settings.ini"), dataset=bsds500, running=QUIETLY)


def test_the_settings_are_the_defaults_and_made_the_committed_tables():
    variant = Study.read(ROOT / "settings.ini").variant()
    assert variant == Variant(n_superpixels=N_SUPERPIXELS, n_steps=2000)
    table = pd.read_csv(ROOT / "docs/results/paper_table_2.csv").query("name == 't mixture'")
    assert set(table.images) == {200}
    assert set(table.settings) == {"; ".join(f"{k}={v}" for k, v in vars(variant).items())}


def edited_settings(folder, old, new, encoding="utf-8"):
    text = (ROOT / "settings.ini").read_text(encoding="utf-8")
    assert old in text
    (folder / "settings.ini").write_text(text.replace(old, new), encoding=encoding)
    return folder / "settings.ini"


@pytest.mark.parametrize(
    ("old", "new", "encoding"),
    [
        ("\n", "\r\n", "utf-8-sig"),
        ("= BSDS500", "= BSDS500  # unpacked here", "utf-8"),
        ("= BSDS500", '= "BSDS500"', "utf-8"),
        ("= 500", "= '500' ; plenty", "utf-8"),
        ("2 3 4 5", "2, 3, 4,\n  5", "utf-8"),
    ],
)
def test_settings_mean_the_same_however_they_are_typed(tmp_path, monkeypatch, old, new, encoding):
    monkeypatch.delenv("SUPERSEG_BSDS500", raising=False)
    study = Study.read(edited_settings(tmp_path, old, new, encoding))
    assert study.dataset == tmp_path / "BSDS500"
    assert study.variant() == Variant(n_superpixels=N_SUPERPIXELS, n_steps=2000)


@pytest.mark.parametrize(
    ("old", "new", "encoding", "cause"),
    [
        ("n_steps = 2000", "n_steps = 2 000", "utf-8", "n_steps in .paper. must be one whole"),
        ("200 3000", "200 3,000", "utf-8", "other_superpixels .* not '200 3,000'"),
        ("split = val", "split =", "utf-8", "split .* must be train or val or test"),
        ("radii =", "radius =", "utf-8", "No option 'radii' in section: 'paper'"),
        ("[dataset]", "[data]", "utf-8", "No section: 'dataset'"),
        ("seed = 0", "seed = 0\nseed = 1", "utf-8", "line .*'seed' .* already exists"),
        ("seed = 0", "seed 0", "utf-8", "line .*seed 0"),
        ("\n", "\n", "utf-16", "utf-8"),
    ],
)
def test_a_slip_in_the_settings_is_named_on_one_line(tmp_path, old, new, encoding, cause):
    with pytest.raises(ValueError, match=f"^cannot read .*settings.ini: .*{cause}.*$"):
        Study.read(edited_settings(tmp_path, old, new, encoding))


def test_the_tables_score_what_segment_returns(study):
    (sample,) = study.samples("val")[:1]
    trials = study.trials("val", study.variant(), 1)
    expected = ss.scores(ss.segment(sample.image, method="paper").labels, sample.truths())
    assert trials.at(trials.choices(load_selector(), "pri")).ods() == pytest.approx(expected)


def test_the_manual_shows_the_committed_tables():
    refresh = runpy.run_path(str(ROOT / "scripts/reproduce.py"))["with_current_tables"]
    pages = {path.name: path.read_text(encoding="utf-8") for path in (ROOT / "docs").glob("*.md")}
    assert [name for name, page in pages.items() if refresh(page) != page] == []
    tampered = pages["fidelity.md"].replace("| GP-selected | 0.", "| GP-selected | 1.")
    assert refresh(tampered) != tampered


def gpb_in_the_manual(name):
    table = pd.read_csv(ROOT / f"docs/results/{name}.csv", index_col=[0, 1])
    return table.loc["gPb-owt-ucm"].loc[["ODS", "OIS"], ["pri", "voi", "covering"]].to_numpy()


@pytest.mark.slow
def test_gpb_on_the_whole_test_split_is_as_berkeley_and_the_manual_have_it(bsds500):
    sweep = evaluate(bsds500, labels=bsds500 / "ucm2", progress=False).sweep
    ranks, cover = (
        np.loadtxt(bsds500 / f"ucm2/test_eval/eval_{n}.txt") for n in ("RI_VOI", "cover")
    )
    found = np.array([sweep.ods(), sweep.ois()])
    berkeleys = (*ranks[[1, 2, 4, 5]], *cover[1:3])
    assert [f"{v:g}" for v in found.T.ravel()] == [f"{v:g}" for v in berkeleys]
    for name in ("paper_table_2", "consensus_bsds500"):
        assert np.allclose(gpb_in_the_manual(name), found, rtol=1e-5)


def test_a_trained_selector_is_the_one_that_gets_used(study, tmp_path, monkeypatch):
    samples, shipped = study.samples("train")[:4], load_selector()
    train_selector(samples, tmp_path, **QUIETLY)
    monkeypatch.setenv("SUPERSEG_WEIGHTS", str(tmp_path))
    expected = run_trials(samples, Variant(inference="em"), **QUIETLY).train()
    assert np.array_equal(load_selector().surfaces, expected.surfaces)
    assert not np.array_equal(load_selector().surfaces, shipped.surfaces)


def test_cells_that_draw_bsds500_keep_no_output():
    cells = [cell for cell in CODE if 'bsds500("' in "".join(cell["source"])]
    assert len(cells) == 3
    assert all("notest" in cell["source"][0] and not cell["outputs"] for cell in cells)


@pytest.mark.slow
def test_those_cells_draw_with_the_dataset(bsds500, monkeypatch):
    monkeypatch.chdir(ROOT / "nbs/reproduction")
    plt.switch_backend("agg")
    plt.close("all")
    exec("\n".join("".join(cell["source"]) for cell in CODE), {})
    assert len(plt.get_fignums()) == 6
    plt.close("all")


@pytest.mark.slow
def test_the_command_writes_every_table(bsds500, tmp_path):
    command = [sys.executable, ROOT / "scripts/reproduce.py", "--only", "paper", "--limit", "2"]
    subprocess.run([*command, "-o", tmp_path, "--cache", tmp_path / "cache"], check=True)
    for name in paper.EXPERIMENTS:
        made, kept = (
            pd.read_csv(f / f"paper_{name}.csv") for f in (tmp_path, ROOT / "docs/results")
        )
        assert list(made.columns) == list(kept.columns) and set(made.name) == set(kept.name)
