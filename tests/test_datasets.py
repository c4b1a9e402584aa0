import imagecodecs
import numpy as np
import PIL.Image
import pytest
import tifffile

from superseg_nb.evaluation.datasets import load_dataset, read_label_maps
from superseg_nb.evaluation.metrics import scores

LABELS = np.arange(12, dtype=np.uint8).reshape(3, 4) // 3


def write(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        PIL.Image.fromarray(LABELS).save(folder / name)


@pytest.mark.parametrize(
    "inside",
    ["", "BSR", "BSR/BSDS500"]
    + [f"BSR/BSDS500/data/{rest}" for rest in ("", "images", "groundTruth", "images/test")],
)
def test_any_folder_of_the_archive_will_do(tmp_path, inside):
    for split in ("val", "test"):
        write(tmp_path / "BSR/BSDS500/data", f"images/{split}/{split}.jpg")
        write(tmp_path / "BSR/BSDS500/data", f"groundTruth/{split}/{split}.png")
    write(tmp_path / "BSR/bench/data", "images/other.jpg", "groundTruth/other.png")
    assert [sample.name for sample in load_dataset(tmp_path / inside)] == ["test"]
    assert [sample.name for sample in load_dataset(tmp_path / inside, split="val")] == ["val"]


def test_bsds500_has_its_published_sizes(bsds500):
    sizes = [len(load_dataset(bsds500, split=split)) for split in ("train", "val", "test")]
    assert sizes == [200, 100, 200]
    assert len(load_dataset(bsds500 / "data/images/val")) == 100
    assert {truth.size for truth in load_dataset(bsds500)[0].truths()} == {481 * 321}


@pytest.mark.parametrize(
    ("image", "truths", "split"),
    [
        ("images/a.png", ["labels/a.png"], None),
        ("images/a.b.JPG", ["masks/a.b/2.png", "masks/a.b/10.png"], None),
        ("a.jpg", ["labels/a.png"], None),
        ("a.jpg", ["a.png"], None),
        ("a.png", ["a.labels.png"], None),
        ("val/images/a.jpg", ["val/labels/a.png"], "val"),
    ],
)
def test_layouts_of_ones_own(tmp_path, image, truths, split):
    write(tmp_path, image, *truths)
    (sample,) = load_dataset(tmp_path, split=split)
    assert sample.image == tmp_path / image
    assert sample.truth_files == tuple(tmp_path / name for name in truths)


def test_missing_things_are_named(tmp_path):
    with pytest.raises(ValueError, match="not a folder"):
        load_dataset(tmp_path / "absent")
    with pytest.raises(ValueError, match="no images"):
        load_dataset(tmp_path)
    write(tmp_path, "images/a.png", "images/b.png", "labels/a.png")
    with pytest.raises(ValueError, match="no label map for b.png"):
        load_dataset(tmp_path)


def test_every_encoding_keeps_the_regions(tmp_path):
    palette = PIL.Image.fromarray(LABELS)
    palette.putpalette([0] * 768)
    palette.save(tmp_path / "palette.png")
    deep = np.dstack([LABELS % 2, LABELS // 2, 0 * LABELS]).astype(np.uint16)
    (tmp_path / "deep.png").write_bytes(imagecodecs.png_encode(deep))
    tifffile.imwrite(tmp_path / "wide.tif", LABELS * np.int32(70000), photometric="minisblack")
    np.save(tmp_path / "plain.npy", LABELS)
    for path in tmp_path.iterdir():
        assert scores(LABELS, read_label_maps(path)) == (1, 0, 1), path.name


@pytest.mark.parametrize("name", ["a.png", "a.mat", "a.tif", "a.npy", "a.jpg"])
def test_an_unreadable_label_map_is_named(tmp_path, name):
    (tmp_path / name).write_text("not a label map")
    with pytest.raises(ValueError, match=f"cannot read .*{name}"):
        read_label_maps(tmp_path / name)
