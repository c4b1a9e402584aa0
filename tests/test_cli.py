import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import PIL.Image
import pytest
import tifffile
from skimage import data

import superseg_nb as ss
from superseg_nb.bayes import sampler
from superseg_nb.cli.main import run
from superseg_nb.pipeline import batch
from superseg_nb.pipeline.inputs import output_stems

PHOTO, CAT = data.coffee()[::6, ::6], data.chelsea()[::6, ::6]
SUPERSEG = [sys.executable, "-c", "from superseg_nb.cli.main import main; raise SystemExit(main())"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save("in/a.png", PHOTO)
    save("in/b.png", CAT)


@pytest.fixture
def superseg(capsys):
    def call(line, status=0):
        assert run(line.split()) == status, capsys.readouterr()
        return capsys.readouterr()

    return call


def save(name, pixels):
    Path(name).parent.mkdir(exist_ok=True, parents=True)
    PIL.Image.fromarray(pixels).save(name)


def labels(stem):
    return ss.read_image(next(Path().glob(f"{stem}.labels.*"))).pixels[..., 0]


def snapshot(folder):
    return {path.name: path.stat().st_mtime_ns for path in Path(folder).glob("[!.]*")}


@pytest.mark.parametrize(
    ("words", "options"),
    [
        ("", {}),
        ("-n 4 --seed 3 --uncalibrated", {"n_segments": 4, "seed": 3, "calibrated": False}),
        ("--method paper -k 3 --radius 2", {"method": "paper", "n_components": 3, "radius": 2}),
        ("--method classes --family gaussian", {"method": "classes", "family": "gaussian"}),
    ],
)
def test_the_command_gives_the_librarys_labels(superseg, words, options):
    superseg(f"segment in/a.png {words}")
    assert np.array_equal(labels("out/a"), ss.segment(PHOTO, **options).labels)


def test_page_bands_and_mask_reach_the_reader(superseg):
    stack = np.stack([PHOTO[::-1], PHOTO]).transpose(0, 3, 1, 2)
    tifffile.imwrite("stack.tif", stack, imagej=True, metadata={"axes": "ZCYX"})
    save("mask.png", mask := np.pad(np.ones((57, 90), bool), 5))
    assert "page 1 of 2" in superseg("segment stack.tif --page 1 --bands 2-0 --mask mask.png").err
    assert np.array_equal(labels("out/stack"), ss.segment(PHOTO[..., ::-1], mask=mask).labels)
    settings = ss.load_result("out").settings
    assert (settings["page"], settings["bands"], settings["mask_file"]) == (
        1,
        [2, 1, 0],
        "mask.png",
    )


def test_extra_channels_come_from_a_file(superseg):
    tifffile.imwrite("height.tif", height := np.indices(PHOTO.shape[:2])[1] // 30 * np.float32(9))
    superseg("segment in/a.png --features height.tif")
    assert np.array_equal(labels("out/a"), ss.segment(PHOTO, features=height[..., None]).labels)


def test_every_sample_file_segments(superseg, sample_files):
    superseg(f"segment {sample_files} -q")
    images = [path for path in sample_files.iterdir() if path.suffix not in (".md", ".json")]
    for path in images:
        assert np.array_equal(labels(f"out/{path.stem}") > 0, ss.read_image(path).valid), path.name
    source = ss.read_image(sample_files / "rgb-byte-tenth.tif")
    assert ss.read_image("out/rgb-byte-tenth.labels.tif").georeference == source.georeference != ()


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("segment absent.jpg", "absent.jpg: no such file"),
        ("segment in/*.tif", "no such file"),
        ("segment in -n 0", "n_segments"),
        ("segment in -k 3", "n_components"),
        ("segment in --method best", "method"),
        ("segment in -j 0", "n_jobs"),
        ("segment in --mask absent.png", "absent.png"),
        ("segment in/a.png --mask in/b.png", "mask has shape"),
        ("segment in/a.png --bands 1,3", "bands"),
        ("segment in/a.png --method paper -k 100000", "n_components"),
        ("segment in --model in/a.png", "not a superseg"),
        ("segment in --model model.npz -k 2", "n_components"),
        ("segment in -o in/a.png", "need a folder"),
        ("fit in -o in/a.png --overwrite", ".npz"),
        ("segment in --sampler dram", "inference='converged'"),
        ("segment in --inference dram --sampler informed", "inference='converged'"),
        ("segment in --model model.npz --sampler dram", "sampler cannot be changed"),
        ("fit in --sampler dram", "inference='converged'"),
        ("evaluate in --sampler dram", "inference='converged'"),
        ("diagnose absent.jpg", "no such file"),
        ("evaluate absent", "absent"),
        ("train absent", "absent"),
    ],
)
def test_a_mistake_costs_one_line_and_writes_nothing(superseg, line, cause):
    error = superseg(line, 1).err
    assert error.count("\n") == 1 and cause in error
    assert sorted(path.name for path in Path().rglob("*.*")) == ["a.png", "b.png"]


def test_subfolders_are_mentioned_and_taken_on_request(superseg):
    error = superseg("segment .", 1).err
    assert "holds no image" in error and "'**'" in error
    assert "2 segmented" in superseg("segment **").out
    assert "2 images: 2 already done" in superseg("segment **").out


def test_a_bad_file_does_not_stop_the_rest(superseg):
    Path("in/0.jpg").write_text("broken")
    printed = superseg("segment in", 1)
    assert "0.jpg" in printed.err and "2 segmented, 1 failed" in printed.out


def test_a_rerun_keeps_what_is_there_and_completes_the_rest(superseg):
    superseg("segment in -o in")
    Path("in/a.overlay.png").unlink()
    before = snapshot("in")
    assert "2 images: 1 segmented, 1 already done" in superseg("segment in -o in --seed 0").out
    assert snapshot("in").items() > before.items()


@pytest.mark.parametrize("change", ["another image", "other settings", "another version"])
def test_a_rerun_never_passes_off_or_replaces_another_result(superseg, monkeypatch, change):
    superseg("segment in/a.png")
    before, line = snapshot("out"), "segment in/a.png" + " -n 2" * (change == "other settings")
    if change == "another image":
        save("in/a.png", CAT)
    if change == "another version":
        monkeypatch.setattr(batch, "code_version", lambda: "newer")
    assert change in superseg(line, 1).err and snapshot("out") == before
    superseg(f"{line} --overwrite")
    assert "already done" in superseg(line).out


def test_a_changed_mask_is_other_settings(superseg):
    for status, threshold in enumerate((50, 100)):
        save("mask.png", PHOTO[..., 0] > threshold)
        error = superseg("segment in/a.png --mask mask.png", status).err
    assert "other settings" in error


def test_files_that_are_not_ours_are_safe(superseg):
    save("in/a.labels.png", CAT)
    before = snapshot("in")
    assert "replace the input" in superseg("segment in -o in --overwrite", 1).err
    assert "exists" in superseg("segment in/a.png -o in", 1).err
    assert snapshot("in") == before


def test_stems_never_collide(superseg):
    names = ["a.png", "A.jpg", "a.png.png", "x/a.png", "y/x/a.png", "x_a.png", "b.png"]
    stems = output_stems([Path(name) for name in names])
    assert len({stem.lower() for stem in stems}) == len(names) and stems[-1] == "b"
    save("other/a.png", CAT)
    superseg("segment in other in/a.png")
    assert labels("out/in_a").shape == PHOTO.shape[:2]
    assert labels("out/other_a").shape == CAT.shape[:2]


@pytest.mark.parametrize(
    "count",
    [pytest.param(30, id="threads"), pytest.param(70, id="processes", marks=pytest.mark.slow)],
)
def test_ctrl_c_loses_nothing_finished(superseg, count):
    for number in range(count - 2):
        shutil.copy("in/a.png", f"in/{number}.png")
    options = {"stderr": subprocess.PIPE, "text": True, "start_new_session": True}
    # A shell that runs the tests in the background leaves them, and their children, deaf to Ctrl-C.
    options["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen([*SUPERSEG, "segment", "in", "-j", "2", "-q"], **options) as process:
        while len(list(Path().glob("out/*.regions.csv"))) < 3 and process.poll() is None:
            time.sleep(0.005)
        os.killpg(process.pid, signal.SIGINT)
        error = process.communicate()[1]
    assert process.returncode == 130 and "Traceback" not in error, error
    before = snapshot("out")
    assert list(Path().glob("out/.*")) == []
    superseg("segment in -j 1")
    assert snapshot("out").items() > before.items() and len(snapshot("out")) == 6 * count


@pytest.mark.slow
def test_a_dask_cluster_gives_the_same_labels_and_scores(superseg):
    distributed = pytest.importorskip("distributed")
    for name, pixels in (("a", PHOTO), ("b", CAT)):
        save(f"set/images/{name}.png", pixels)
        save(f"set/labels/{name}.png", (pixels[..., 0] // 90).astype(np.uint8))
    here = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **here) as cluster:
        with distributed.Client(cluster) as client, distributed.get_task_stream(client) as tasks:
            superseg(f"segment in -o far --scheduler {cluster.scheduler_address}")
        assert len(tasks.data) == 2
        superseg(f"evaluate set -o far.csv --cache a --scheduler {cluster.scheduler_address}")
    superseg("segment in -o near")
    superseg("evaluate set -o near.csv --cache b -j 1")
    assert all(np.array_equal(labels(f"far/{name}"), labels(f"near/{name}")) for name in "ab")
    far, near = (pd.read_csv(name).filter(regex="pri|voi") for name in ("far.csv", "near.csv"))
    assert far.size and far.equals(near)


def test_a_scheduler_that_does_not_answer_is_one_line(superseg):
    pytest.importorskip("distributed")
    impatient = {"distributed.comm.timeouts.connect": "0.2s"}
    with socket.socket() as ours, pytest.importorskip("dask").config.set(impatient):
        ours.bind(("127.0.0.1", 0))  # held, but not listening
        line = f"segment in --scheduler tcp://127.0.0.1:{ours.getsockname()[1]}"
        assert "no Dask scheduler answers" in superseg(line, 1).err


def test_a_fitted_model_is_applied_as_in_python(superseg):
    superseg("fit in -k 3")
    assert "exists" in superseg("fit in -k 3", 1).err
    superseg("segment in --model model.npz")
    model = ss.ClassModel(n_components=3).fit([PHOTO, CAT])
    assert np.array_equal(labels("out/b"), model.segment(CAT).labels)
    assert tifffile.imread("out/b.probabilities.tif").shape == (3, *CAT.shape[:2])


def test_a_darker_image_is_noted_once_unless_the_model_normalises(superseg, recwarn):
    save("dark.png", PHOTO // 2)
    superseg("fit in/a.png -k 3 -o plain.npz")
    superseg("fit in/a.png -k 3 -o matched.npz --normalise")
    assert "".join(superseg("segment dark.png --model plain.npz -o a")).count("lies outside") == 1
    assert "lies outside" not in "".join(superseg("segment dark.png --model matched.npz -o b"))
    assert not [each for each in recwarn if "lies outside" in str(each.message)]


def test_a_model_masks_a_declared_fill():
    filled = PHOTO.astype(np.float32)
    filled[:20] = -9999
    model = ss.ClassModel(3).fit(filled, nodata=-9999)
    found = model.segment(filled, nodata=-9999).labels
    assert not found[:20].any() and found[20:].all()


def test_diagnose_writes_plots_a_table_and_the_verdict(superseg):
    verdict = superseg("diagnose in/a.png -k 2 --n-superpixels 100").out
    assert Path("out/a.verdict.txt").read_text() in verdict
    assert {"a.trace.png", "a.rank.png", "a.ess.png"} < snapshot("out").keys()
    assert "r_hat" in pd.read_csv("out/a.summary.csv")


@pytest.fixture
def hamiltonian_moves(monkeypatch):
    moves, leapfrog = [], sampler.leapfrog
    monkeypatch.setattr(sampler, "leapfrog", lambda *given: moves.append(1) or leapfrog(*given))
    return moves


@pytest.mark.parametrize(
    ("option", "told"),
    [("", "informed (mostly Hamiltonian moves"), ("--sampler dram", "dram (the paper's")],
)
@pytest.mark.parametrize(
    "line",
    [
        "diagnose in/a.png --max-draws 100",
        "segment in/a.png --method paper --inference converged",
        "fit in/a.png --inference converged",
        "evaluate in --limit 1 --cache cache --method paper --inference converged",
    ],
    ids=lambda line: line.split()[0],
)
def test_the_chosen_sampler_runs_and_is_named(superseg, hamiltonian_moves, line, option, told):
    for name, pixels in {"a": PHOTO, "b": CAT}.items():
        save(f"in/{name}.labels.png", pixels[..., 0] > 128)
    printed = superseg(f"{line} -k 2 --n-superpixels 60 {option}")
    assert bool(hamiltonian_moves) == (option == "")
    if line.startswith("diagnose"):
        verdict, *_, last = Path("out/a.verdict.txt").read_text().splitlines()
        assert verdict.startswith(("Converged", "Too short", "Different modes"))
        assert last.startswith(f"Sampler: {told}") and last in printed.out
    elif line.startswith("evaluate"):
        assert ("sampler=dram" in printed.out) == bool(option)
    else:
        stream = printed.out if line.startswith("fit") else printed.err
        assert re.search(rf"convergence: \w.*; sampler: {re.escape(told)}", stream)


def test_the_demo_runs_twice(superseg):
    superseg("demo")
    assert "already done" in superseg("demo").out and labels("out/demo/coffee").max() > 1


@pytest.mark.parametrize(
    ("words", "unwanted"),
    [
        ("--help", "numpy numba"),
        ("segment in/a.png", "matplotlib pandas joblib sklearn skimage scipy.stats tifffile tqdm"),
    ],
)
def test_a_process_imports_only_what_it_needs(words, unwanted):
    variables = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    done = subprocess.run(
        [*SUPERSEG, *words.split()], env=variables, capture_output=True, text=True
    )
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0 and "argparse" in imported and not imported & set(unwanted.split())


@pytest.mark.parametrize(
    ("word", "value"), [("-9999", -9999), ("-3.4e38", -3.4028235e38), ("nan", np.nan)]
)
def test_nodata_is_masked_and_is_part_of_the_stamp(superseg, word, value):
    pixels = PHOTO[..., 0].astype(np.float32)
    pixels[:10] = value
    tifffile.imwrite("filled.tif", pixels)
    superseg(f"segment filled.tif --nodata {word}")
    assert np.array_equal(labels("out/filled") > 0, pixels >= 0)
    before = snapshot("out")
    superseg(f"segment filled.tif --nodata {word}")
    assert snapshot("out") == before
    assert "other settings" in superseg("segment filled.tif --nodata 7", status=1).err


@pytest.mark.parametrize("command", ["segment", "fit", "diagnose"])
def test_every_command_that_reads_refuses_an_impossible_nodata(superseg, command):
    assert "nodata=-1 cannot occur" in superseg(f"{command} in/a.png --nodata -1", status=1).err
