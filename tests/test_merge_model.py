"""The default method's features, and the weights that depend on them.

After a deliberate change to the features, raise `FEATURE_SCHEMA`, train again, and run this file as
a script to record them anew.
"""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from skimage import data

import superseg_nb as ss
from superseg_nb.cli.main import run
from superseg_nb.core.image import as_image
from superseg_nb.core.store import load_arrays, save_arrays
from superseg_nb.methods.consensus import cascade, evidence, mixtures
from superseg_nb.methods.consensus.measure import measure
from superseg_nb.methods.consensus.merge_model import installed_model, load_merge_model
from superseg_nb.pipeline.scene import prepare
from superseg_nb.superpixels.adjacency import adjacency, areas_and_centroids

DATA = Path(__file__).parent / "data"
FORMAT_1 = DATA / "format_1.consensus.npz"
RECORD = DATA / f"features_of_schema_{evidence.FEATURE_SCHEMA}.csv"
PHOTO = data.chelsea()[::2, ::2]
# With many seeds, some k-means++ draw falls so near the limit between two rows that a processor's
# rounding decides it. With this one none does, which a test below holds.
STEADY_SEED = 12


def features_of(picture):
    """Each network's features in summary. Fixed squares stand in for superpixels and regions."""
    squares = np.arange(1, 151, dtype=np.int32).reshape(10, 15).repeat(15, 0).repeat(15, 1)
    areas, centroids = areas_and_centroids(squares)
    prepared = prepare(as_image(picture[:150, :225]))
    prepared = replace(prepared, superpixels=squares, areas=areas, centroids=centroids)
    first = measure(replace(prepared, _graph=lambda: adjacency(squares)), seed=STEADY_SEED).graph
    network = load_merge_model(FORMAT_1).border_networks[0]
    judged, _ = cascade.merge_neighbours(cascade.Stage.first(first), network, limit=0)
    row, column = np.divmod(np.arange(150, dtype=np.int32), 15)
    later = judged.graph.merged(row // 2 * 4 + column // 4)
    tables = {
        "superpixels": evidence.border_evidence(first),
        "neighbours": evidence.border_evidence(later),
        "pairs": evidence.pair_evidence(later)[1],
    }
    summaries = {
        (step, name): [values.mean(), values.std(), values[7], values[-7]]
        for step, table in tables.items()
        for name, values in table.items()
    }
    found = pd.DataFrame(summaries, index=["mean", "sd", "early_row", "late_row"], dtype=float).T
    return found.rename_axis(["step", "feature"]).sort_index()


def changed_features(found):
    recorded = pd.read_csv(RECORD, index_col=["step", "feature"])
    assert list(found.index) == list(recorded.index)
    same = np.isclose(found, recorded, rtol=1e-3, atol=1e-3).all(axis=1)
    return set(found.index[~same].get_level_values("feature"))


def test_the_features_of_a_fixed_picture_are_as_recorded(monkeypatch):
    assert changed_features(features_of(PHOTO)) == set()
    monkeypatch.setattr(evidence, "CHROMA_OFFSET", 5)
    assert changed_features(features_of(PHOTO)) == {"smaller_chroma", "larger_chroma"}


def test_the_recorded_features_do_not_hang_on_rounding(monkeypatch):
    rng, exact = np.random.default_rng(0), mixtures.as_table
    monkeypatch.setattr(mixtures, "as_table", lambda rows: exact(rng.normal(rows, 2e-6)))
    for _ in range(10):
        assert changed_features(features_of(PHOTO)) == set()


def test_the_order_of_the_tables_changes_nothing():
    graph = measure(prepare(as_image(PHOTO))).graph
    regions, edges = (dict(reversed(table.items())) for table in (graph.regions, graph.edges))
    (expected, boundary), (found, reordered) = (
        cascade.build_hierarchy(each, installed_model())
        for each in (graph, replace(graph, regions=regions, edges=edges))
    )
    assert np.array_equal(boundary, reordered) and np.array_equal(expected.merges, found.merges)


@pytest.fixture
def own_weights(tmp_path, monkeypatch):
    monkeypatch.setenv("SUPERSEG_WEIGHTS", str(tmp_path))
    return tmp_path / "consensus.npz"


def test_weights_of_format_1_give_the_boundaries_that_they_gave(own_weights):
    shutil.copy(FORMAT_1, own_weights)
    arrays, _ = load_arrays(FORMAT_1, kind="calibration", version=1)
    model = installed_model()
    assert (model.limits, len(model.border_networks)) == ((0.03, 0.08), 2)
    assert np.array_equal(model.pair_network.output_weights, arrays["votes2"])
    # The release's cues were 20 columns from the 73rd: five kinds at each scale in turn.
    assert model.border_networks[0].features[72 + 8] == "border_lightness_step_2"
    released = np.load(DATA / "format_1.consensus.boundary.npy")
    found = ss.segment(
        data.checkerboard()[:60, :60] // 2 + PHOTO[:60, :60, 0] // 2, n_superpixels=60
    )
    assert np.allclose(found.pair_boundary, released, atol=1e-3)


def renamed(header):
    header["features"][1][0] = "difference_sparkle"


@pytest.mark.parametrize(
    ("alter", "cause"),
    [
        (renamed, "need difference_sparkle.* without difference_energy"),
        (lambda header: header.update(schema=99), "schema 99"),
    ],
)
def test_weights_for_other_features_are_refused_by_name(own_weights, alter, cause, capsys):
    load_merge_model(FORMAT_1).save(own_weights)
    arrays, header = load_arrays(own_weights, kind="calibration", version=2)
    alter(header)
    save_arrays(own_weights, arrays, kind="calibration", version=2, header=header)
    with pytest.raises(ValueError, match=f"{cause}.*superseg train"):
        ss.segment(PHOTO)
    assert run(["demo", "-o", str(own_weights.parent / "out")]) == 1
    assert "superseg train" in capsys.readouterr().err


def test_format_1_weights_of_an_unknown_size_are_refused(own_weights):
    arrays, header = load_arrays(FORMAT_1, kind="calibration", version=1)
    arrays["weights0"] = arrays["weights0"][1:]
    save_arrays(own_weights, arrays, kind="calibration", version=1, header=header)
    with pytest.raises(ValueError, match="not known.*superseg train"):
        ss.segment(PHOTO)


def test_the_deep_weights_do_not_pass_for_the_plain_ones(tmp_path, monkeypatch):
    installed_model(deep=True).save(tmp_path / "consensus.npz")
    monkeypatch.setenv("SUPERSEG_WEIGHTS", str(tmp_path))
    with pytest.raises(ValueError, match="need border_deep_coarse_vote"):
        ss.segment(PHOTO)


if __name__ == "__main__":
    features_of(PHOTO).to_csv(RECORD, float_format="%.5g")
