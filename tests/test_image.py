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


STRIPS = [(1, 1, 3), (1, 50, 3), (3, 3, 3), (2, 900, 3), (900, 3, 3), (50, 1, 100)]
CUBES = [(145, 145, 200), (610, 340, 103), (64, 64, 100), (512, 217, 224), (400, 500, 224)]
CUBES += [(120, 160, 100)]


@pytest.mark.parametrize("shape", STRIPS + CUBES)
def test_unusual_shapes_keep_their_bands_last(shape):
    assert as_image(np.zeros(shape, np.uint8)).pixels.shape == shape


@pytest.mark.parametrize(
    "shape", [(200, 256, 256), (103, 610, 200), (384, 16, 16), *((c, h, w) for h, w, c in CUBES)]
)
def test_a_cube_with_its_bands_first_needs_the_axis_named(shape):
    cube = np.zeros(shape, np.uint8)
    with pytest.raises(ValueError, match="channel_axis=0, or channel_axis=2"):
        as_image(cube)
    assert as_image(cube, channel_axis=0).pixels.shape == (*shape[1:], shape[0])
    assert as_image(cube, channel_axis=2).pixels.shape == shape


@pytest.mark.parametrize("nothing", [np.nan, np.ma.masked])
def test_empty_bands_are_named(nothing):
    pixels = np.ma.zeros((9, 9, 6))
    pixels[..., [1, 4]] = pixels[0, 0, 2] = nothing
    with pytest.raises(ValueError, match=r"band 1, 4 \(of the 6"):
        as_image(pixels)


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
