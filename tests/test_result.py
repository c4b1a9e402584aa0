import dataclasses
import itertools
from pathlib import Path
from types import SimpleNamespace

import matplotlib
import numpy as np
import pandas as pd
import PIL.Image
import pytest
import tifffile
from hypothesis import given
from hypothesis.extra.numpy import array_shapes, arrays
from hypothesis.strategies import integers
from skimage.measure import label, regionprops_table

from superseg_nb.core.image import as_image
from superseg_nb.graph.hierarchy import single_linkage
from superseg_nb.io.read import read_image
from superseg_nb.results import outputs
from superseg_nb.results.maps import paint_borders
from superseg_nb.results.mixture import mixture_result
from superseg_nb.results.result import Result, load_result

matplotlib.use("agg")
GEOREFERENCE = (
    (33550, 12, 3, (30.0, 30.0, 0.0)),
    (33922, 12, 6, (0.0, 0.0, 0.0, 5e5, 4e6, 0.0)),
    (34735, 3, 8, (1, 1, 0, 1, 3072, 0, 1, 32618)),
    (34737, 2, 8, "WGS 84|"),
)


def cracks(shape):
    for y, x in np.ndindex(shape):
        yield from (
            ((y, x), near) for near in ((y + 1, x), (y, x + 1)) if np.less(near, shape).all()
        )


def touching(atoms):
    found = {tuple(sorted((atoms[a] - 1, atoms[b] - 1))) for a, b in cracks(atoms.shape)}
    return np.array(sorted(p for p in found if 0 <= p[0] < p[1]), np.int32).reshape(-1, 2)


def make_prepared(n_bands=3, **fields):
    """Twenty atoms, the last cut off the first superpixel, below two masked rows."""
    atoms = np.pad(np.arange(1, 21, dtype=np.int32).reshape(4, 5), [(1, 0), (0, 0)])
    atoms = atoms.repeat([2, 3, 4, 5, 6], axis=0).repeat(6, axis=1)
    pixels = np.where(atoms[..., None] > 0, np.arange(600 * n_bands).reshape(20, 30, -1), np.nan)
    parent, pairs = np.minimum(np.arange(20), 18), touching(atoms)
    return SimpleNamespace(
        image=dataclasses.replace(as_image(pixels), **fields),
        graph=SimpleNamespace(pairs=touching(np.minimum(atoms, 19))),
        atoms=SimpleNamespace(
            labels=atoms,
            graph=SimpleNamespace(pairs=pairs),
            parent=parent,
            areas=np.bincount(atoms.ravel())[1:],
        ),
    )


RESPONSIBILITIES = np.random.default_rng(0).dirichlet([1, 1, 1, 1e-3], 19)


def make_result(method="paper", **fields):
    settings = {"method": method, "seed": 7, "inference": "em"}
    prepared, details = (
        make_prepared(**fields),
        {"fraction_low": np.arange(4.0)} if method == "classes" else {},
    )
    result = mixture_result(prepared, RESPONSIBILITIES, settings=settings, details=details)
    if method == "classes":
        result.atom_labels = result.atom_probabilities.argmax(axis=1).astype(np.int32) + 1
    if method == "consensus":
        result.atom_probabilities = None
        result.hierarchy = single_linkage(20, result.pairs, result.pair_boundary)
    return result


@given(arrays(np.int32, array_shapes(min_dims=2, max_dims=2, max_side=6), elements=integers(0, 4)))
def test_borders_equal_a_pixel_by_pixel_painting(atoms):
    pairs = np.array(list(itertools.combinations(range(4), 2)))[::-1]
    values, expected = (1 + pairs @ [4, 1]) / 20, np.zeros(atoms.shape)
    for a, b in cracks(atoms.shape):
        low, high = sorted((atoms[a] - 1, atoms[b] - 1))
        for side in (a, b) if 0 <= low < high else ():
            expected[side] = max(expected[side], (1 + 4 * low + high) / 20)
    assert (paint_borders(atoms, pairs, values) == expected).all()


def test_a_mixture_becomes_connected_regions_by_falling_area():
    result = make_result()
    pieces = label(result.components, connectivity=1)
    assert len(set(zip(pieces.flat, result.labels.flat, strict=True))) == pieces.max() + 1
    assert result.labels.max() == pieces.max()
    assert (np.diff(np.bincount(result.labels.ravel())[1:]) <= 0).all()
    valid = result.image.valid
    assert ((result.labels > 0) == valid).all()
    assert np.allclose(result.uncertainty, (1 - result.probabilities().max(axis=2)) * valid)
    maps = (result.labels, result.uncertainty, result.boundary, result.probabilities())
    assert [each.dtype for each in maps] == [np.int32, np.float32, np.float32, np.float32]


def test_the_samplers_apart_is_used_between_superpixels_and_nothing_within_one():
    prepared = make_prepared()
    apart = prepared.graph.pairs.sum(axis=1) / 40
    result = mixture_result(prepared, RESPONSIBILITIES, settings={}, apart=apart)
    first, second = prepared.atoms.parent[result.pairs].T
    assert np.allclose(result.pair_boundary, (first + second) / 40 * (first != second))


def test_the_table_agrees_with_regionprops():
    result = make_result()
    wanted = ("area", "centroid", "bbox", "intensity_mean")
    values = np.dstack([result.image.pixels, result.uncertainty])
    theirs = pd.DataFrame(regionprops_table(result.labels, np.nan_to_num(values), wanted))
    assert np.allclose(result.table().drop(columns=["label", "fraction", "component"]), theirs)


def test_an_absent_class_keeps_its_row():
    last = make_result("classes").table().iloc[-1]
    assert (last.label, last.area, last.fraction_low) == (4, 0, 3) and np.isnan(last.mean_0)


def test_what_a_method_lacks_is_explained():
    with pytest.raises(ValueError, match="consensus"):
        make_result().cut(n_segments=2)
    with pytest.raises(ValueError, match="classes"):
        make_result("consensus").probabilities()


@pytest.mark.parametrize("n_bands", [1, 2, 3, 7])
def test_any_bands_can_be_shown(n_bands):
    result = make_result(n_bands=n_bands)
    assert (result.picture[0] == 128).all() and np.ptp(result.picture[2:]) == 255
    assert result._repr_png_().startswith(b"\x89PNG")
    assert result.plot().axes[1].get_title() == f"{result.labels.max()} regions"


@pytest.mark.parametrize(
    ("shape", "step"), [((20, 30), 1), ((1, 9), 1), ((9, 1), 1), ((801, 31), 2), ((61, 4501), 9)]
)
def test_the_plot_shows_the_uncertainty_map_without_painting_it(shape, step):
    result = make_result("consensus")
    result.atoms = np.random.default_rng(0).integers(0, 21, shape, np.int32)
    result.image, result.outline_uncertainty = as_image(np.zeros(shape)), 0.4
    shown = result.plot().axes[2].images[0].get_array().filled(np.nan)
    assert not {"labels", "uncertainty", "_outline"} & set(vars(result))
    for doubt, same in [(0.4, True), (0.0, False)]:
        other = dataclasses.replace(result, outline_uncertainty=doubt)
        expected = np.where(other.labels > 0, other.uncertainty, np.nan)[::step, ::step]
        assert np.array_equal(shown, expected, equal_nan=True) == same


@pytest.mark.parametrize("method", ["consensus", "paper", "classes"])
def test_a_saved_result_reloads_whole_and_saves_again(tmp_path, method):
    result = make_result(method)
    result.save(tmp_path / "first")
    again = load_result(load_result(tmp_path / "first").save(tmp_path / "second")["result"])
    for name in ("labels", "uncertainty", "boundary"):
        assert np.array_equal(getattr(again, name), getattr(result, name))
    assert again.settings == result.settings and again.table().equals(result.table())
    if method == "consensus":
        assert np.array_equal(again.cut(n_segments=5), result.cut(n_segments=5))
    else:
        assert np.array_equal(again.probabilities(), result.probabilities())


def test_a_result_of_format_1_still_loads():
    stored = load_result(Path(__file__).parent / "data" / "format_1.result.npz")
    assert stored.settings == {"method": "consensus", "seed": 7, "inference": "em"}
    assert np.array_equal(stored.labels, make_result("consensus").labels)
    assert stored.cut(n_segments=3).max() == 3 and stored.table().area.sum() == 540


def test_other_programs_read_the_outputs(tmp_path):
    result = make_result("classes")
    paths = result.save(tmp_path)
    assert np.array_equal(PIL.Image.open(paths["labels"]), result.labels)
    for name in ("uncertainty", "boundary"):
        stored = np.array(PIL.Image.open(paths[name])) / 255
        assert np.allclose(stored, getattr(result, name), atol=0.002)
    stored = np.nan_to_num(tifffile.imread(paths["probabilities"]))
    assert np.array_equal(stored, result.probabilities().transpose(2, 0, 1))
    pd.testing.assert_frame_equal(pd.read_csv(paths["regions"]), result.table(), check_dtype=False)


def test_georeferencing_is_kept_even_through_a_reload(tmp_path):
    result = make_result("classes", georeference=GEOREFERENCE)
    paths = load_result(result.save(tmp_path / "first")["labels"]).save(tmp_path / "second")
    for name in ("labels", "uncertainty", "probabilities"):
        image = read_image(paths[name])
        assert image.georeference == GEOREFERENCE and (image.valid == result.image.valid).all()


def test_labels_never_overflow(tmp_path):
    atoms = np.arange(1, 66001, dtype=np.int32).reshape(220, 300)
    result = Result(
        image=as_image(atoms),
        atoms=atoms,
        pairs=np.empty((0, 2), np.int32),
        atom_labels=atoms.ravel(),
        atom_uncertainty=np.zeros(atoms.size),
        pair_boundary=np.empty(0),
        settings={},
    )
    assert np.array_equal(tifffile.imread(result.save(tmp_path)["labels"]), atoms)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_replacing_is_asked_for_whole_and_atomic(tmp_path, monkeypatch):
    make_result("classes").save(tmp_path)
    before = contents(tmp_path)
    with pytest.raises(FileExistsError, match="overwrite"):
        make_result().save(tmp_path)
    with monkeypatch.context() as patch:
        patch.setattr(outputs, "write_csv", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            make_result().save(tmp_path, overwrite=True)
    assert contents(tmp_path) == before
    (users_own := tmp_path / "image.labels.tif").touch()
    paths = make_result().save(tmp_path, overwrite=True)
    assert set(tmp_path.iterdir()) == {*paths.values(), users_own}


def test_the_input_is_never_replaced(tmp_path):
    with pytest.raises(ValueError, match="replace the input"):
        make_result(path=tmp_path / "a.labels.png").save(tmp_path, stem="a", overwrite=True)


def test_what_is_not_one_result_is_refused(tmp_path):
    (tmp_path / "notes.txt").write_text("text")
    for name, message in [("notes.txt", "not a superseg"), ("", "0 result"), ("x", "no such file")]:
        with pytest.raises(ValueError, match=message):
            load_result(tmp_path / name)
