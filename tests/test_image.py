import numpy as np
import pytest

from superseg_nb.core.image import MAX_BANDS, Image, as_image, row_strips


@pytest.mark.parametrize(
    ("image", "options", "error", "message"),
    [
        (np.zeros(5), {}, ValueError, "H×W"),
        (np.zeros((2, 9, 9, 3)), {}, ValueError, "H×W"),
        (np.zeros((0, 9)), {}, ValueError, "empty"),
        (np.zeros((9, 9), complex), {}, TypeError, "real numbers"),
        (None, {}, TypeError, "real numbers"),
        (np.zeros((3, 20, 30)), {}, ValueError, "channel_axis=0"),
        (np.zeros((12, 64, 64)), {}, ValueError, "channel_axis=0"),
        (np.zeros((9, 9, 3)), {"channel_axis": 3}, ValueError, "channel_axis"),
        (np.zeros((9, 9, MAX_BANDS + 1)), {}, ValueError, "limit"),
        (np.broadcast_to(np.uint8(0), (30_000, 30_000)), {}, ValueError, "limit"),
        (np.zeros((9, 9)), {"mask": np.ones((9, 8), bool)}, ValueError, "mask has shape"),
        (np.zeros((9, 9)), {"mask": "mask.png"}, TypeError, "mask"),
        (np.zeros((9, 9)), {"mask": np.zeros((9, 9), bool)}, ValueError, "every pixel is masked"),
        (np.full((9, 9), np.nan), {}, ValueError, "every pixel is masked"),
    ],
)
def test_bad_input_is_named(image, options, error, message):
    with pytest.raises(error, match=message):
        as_image(image, **options)


@pytest.mark.parametrize("shape", [(1, 1, 3), (1, 50, 3), (3, 3, 3), (32, 32, 200), (50, 1, 100)])
def test_unusual_shapes_keep_their_bands_last(shape):
    assert as_image(np.zeros(shape)).pixels.shape == shape


def test_every_kind_of_hole_joins_the_mask():
    pixels = np.ma.zeros((5, 1, 2))
    pixels[0, 0, 1], pixels[1, 0, 0], pixels[2, 0, 1] = np.nan, -np.inf, np.ma.masked
    mask = np.array([[255], [255], [255], [0], [255]], np.uint8)
    assert as_image(pixels, mask=mask).valid.ravel().tolist() == [False] * 4 + [True]


def test_masking_an_image_leaves_the_original_alone():
    image = Image(np.zeros((4, 4, 3)), np.ones((4, 4), bool), rgb=False, notes=("page 0",))
    masked = as_image(image, mask=np.eye(4))
    assert image.valid.all() and masked.valid.sum() == 4
    assert masked.notes == image.notes and not masked.rgb


def test_strips_cover_every_row_once():
    strips = row_strips((103, 10), multiple=4, size=100)
    assert [row for rows in strips for row in range(103)[rows]] == list(range(103))
    assert all(rows.start % 4 == 0 for rows in strips)
