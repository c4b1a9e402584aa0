import numpy as np
import pytest

from superseg_nb.evaluation.scenes import KINDS, make_scene, write_scenes


@pytest.mark.parametrize("kind", KINDS)
def test_a_seed_gives_one_scene_with_dense_labels(kind):
    pixels, labels = make_scene(kind, seed=3)
    assert pixels.dtype == np.uint8 and pixels.shape[:2] == labels.shape
    assert np.unique(labels).tolist() == list(range(1, labels.max() + 1))
    assert np.array_equal(pixels, make_scene(kind, seed=3)[0])
    assert not np.array_equal(labels, make_scene(kind, seed=4)[1])


def test_an_existing_dataset_is_not_overwritten(tmp_path):
    write_scenes(tmp_path, "graphics", n_scenes=1)
    with pytest.raises(FileExistsError):
        write_scenes(tmp_path, "graphics", n_scenes=1)
