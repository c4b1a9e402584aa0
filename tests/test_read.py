import json
import struct
import zlib
from pathlib import Path

import imagecodecs
import numpy as np
import PIL.Image
import PIL.ImageOps
import pytest
import tifffile

from superseg_nb import load_result, segment
from superseg_nb.io.read import load_image, read_image

RNG = np.random.default_rng(0)
RGB = RNG.integers(1, 256, (20, 30, 3), dtype=np.uint8)
DEEP = RNG.integers(1, 65536, (20, 30, 5), dtype=np.uint16)
KEEP = RNG.random((20, 30)) > 0.3
BLOCKS = RGB[:2, :3].repeat(32, axis=0).repeat(32, axis=1)


@pytest.fixture
def tiff(tmp_path):
    def write_and_read(array, read=None, **options):
        tifffile.imwrite(tmp_path / "a.tif", array, **options)
        return read_image(tmp_path / "a.tif", **(read or {}))

    return write_and_read


def same(first, second):
    return first.shape == second.shape and (first == second).all()


def test_sample_files_read_as_independent_decoders_read_them(sample_files):
    for name, expected in json.loads((sample_files / "expected.json").read_text()).items():
        image = read_image(sample_files / name)
        assert list(image.pixels.shape) == expected["shape"], name
        assert (~image.valid).sum() == expected["masked"], name
        corner = tuple(slice((size + 1) // 2) for size in image.valid.shape)
        tolerance = 3 if name.endswith((".jpg", ".webp")) else 1e-3
        for key, part in (("mean", np.s_[:]), ("top_left_mean", corner)):
            mean = image.pixels[part][image.valid[part]].mean(axis=0, dtype=float)
            assert mean == pytest.approx(expected[key], abs=tolerance), name


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tif"])
def test_orientation_agrees_with_pillow(tmp_path, suffix, orientation):
    exif, path = PIL.Image.Exif(), tmp_path / f"a.{suffix}"
    exif[274] = orientation
    stored = PIL.Image.fromarray(RGB if suffix == "jpg" else np.dstack([RGB, KEEP * np.uint8(255)]))
    stored.save(path, exif=exif, lossless=True, exact=True)
    if suffix == "jpg":
        stored = PIL.Image.open(path)
    stored.getexif()[274] = orientation
    expected, image = np.asarray(PIL.ImageOps.exif_transpose(stored)), read_image(path)
    assert same(image.pixels, expected[..., :3])
    assert same(image.valid, expected[..., 3:].all(axis=2))


def chunk(kind, body):
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


def png_with(array, extra):
    content = imagecodecs.png_encode(np.ascontiguousarray(array))
    return content[:33] + extra + content[33:]


@pytest.mark.parametrize("array", [RGB, RGB[..., :1], DEEP[..., :3], DEEP[..., :1]])
def test_a_png_colour_key_is_masked(tmp_path, array):
    key = array[3, 4]
    (tmp_path / "a.png").write_bytes(png_with(array, chunk(b"tRNS", key.astype(">u2").tobytes())))
    image = read_image(tmp_path / "a.png")
    assert same(image.pixels, array) and same(image.valid, (array != key).any(axis=2))


def test_a_deep_png_is_turned_upright(tmp_path):
    exif = PIL.Image.Exif()
    exif[274] = 6
    (tmp_path / "a.png").write_bytes(png_with(DEEP[..., :3], chunk(b"eXIf", exif.tobytes()[6:])))
    assert same(read_image(tmp_path / "a.png").pixels, np.rot90(DEEP[..., :3], -1))


@pytest.mark.parametrize("suffix", ["png", "gif", "bmp", "tif"])
def test_palettes_become_colours(tmp_path, suffix):
    indexed = PIL.Image.fromarray(RGB).quantize(16)
    indexed.save(tmp_path / f"a.{suffix}")
    image = read_image(tmp_path / f"a.{suffix}")
    assert image.rgb and same(image.pixels, np.asarray(indexed.convert("RGB")))


@pytest.mark.parametrize("suffix", ["png", "bmp", "tif", "pbm"])
def test_one_bit_files(tmp_path, suffix):
    PIL.Image.fromarray(KEEP).save(tmp_path / f"a.{suffix}")
    assert same(read_image(tmp_path / f"a.{suffix}").pixels[..., 0], KEEP.astype(np.uint8))


@pytest.mark.parametrize(
    ("mode", "compression"),
    [("CMYK", None), ("YCbCr", None), ("YCbCr", "jpeg"), ("YCbCr", "tiff_lzw"), ("LAB", None)],
)
def test_tiff_colour_spaces_become_rgb(tmp_path, mode, compression):
    PIL.Image.fromarray(BLOCKS).convert(mode).save(tmp_path / "a.tif", compression=compression)
    assert np.abs(read_image(tmp_path / "a.tif").pixels - BLOCKS.astype(int)).mean() < 2


def test_black_ink_darkens(tiff):
    inks = np.dstack([RGB, RGB[::-1, :, 0]])
    expected = PIL.Image.frombytes("CMYK", (30, 20), inks.tobytes()).convert("RGB")
    assert np.abs(tiff(inks, photometric="separated").pixels - np.array(expected, int)).max() <= 1


def test_min_is_white_is_inverted(tiff):
    assert same(tiff(DEEP[..., 0], photometric="miniswhite").pixels, 65535 - DEEP[..., :1])
    assert same(tiff(KEEP, photometric="miniswhite", metadata=None).pixels[..., 0], ~KEEP)


@pytest.mark.parametrize("dtype", ["i1", ">u2", "i2", "u4", "i4", "f2", ">f4", "f8"])
def test_tiff_keeps_its_dtype(tiff, dtype):
    array = (RGB // 2).astype(dtype)
    pixels = tiff(array, photometric="rgb").pixels
    assert same(pixels, array) and pixels.dtype == array.dtype.newbyteorder("=")


def test_deep_jpeg_2000(tmp_path):
    array = np.ascontiguousarray(DEEP[..., :3])
    (tmp_path / "a.jp2").write_bytes(imagecodecs.jpeg2k_encode(array, reversible=True))
    assert same(read_image(tmp_path / "a.jp2").pixels, array)


def test_heic_from_a_phone():
    image = read_image(Path(__file__).parent / "data" / "red_top_blue_bottom_turned.heic")
    assert image.pixels.shape == (96, 64, 3)
    assert image.pixels[10, 32].argmax() == 0 and image.pixels[85, 32].argmax() == 2


def test_a_fourth_band_is_alpha_only_if_the_file_says_so(tiff):
    array = np.dstack([RGB, KEEP * np.uint8(255)])
    data = tiff(array, photometric="rgb", extrasamples=["unspecified"])
    assert same(data.pixels, array) and data.valid.all() and not data.rgb
    alpha = tiff(array, photometric="rgb", extrasamples=["unassalpha"])
    assert same(alpha.pixels, RGB) and same(alpha.valid, KEEP)
    asked = tiff(array, {"bands": [3, 0]}, photometric="rgb", extrasamples=["unassalpha"])
    assert same(asked.pixels, array[..., [3, 0]]) and asked.valid.all()


def test_associated_alpha_is_divided_out(tiff):
    array = np.dstack([RGB // 3, np.full((20, 30), 85, np.uint8)]) * KEEP[..., None]
    image = tiff(array, photometric="rgb", extrasamples=["assocalpha"])
    assert same(image.valid, KEEP) and same(image.pixels[KEEP], RGB[KEEP] // 3 * 3)


@pytest.mark.parametrize(
    ("dtype", "text"),
    [("u1", "0"), ("i2", "-9999.0"), ("u2", "65535"), ("f4", "nan"), ("f4", "-3.40282346639e+38")],
)
def test_nodata_is_masked(tiff, dtype, text):
    array = np.where(KEEP[..., None], RGB, float(text)).astype(dtype)
    assert same(tiff(array, photometric="rgb", extratags=[(42113, "s", 0, text)]).valid, KEEP)


def test_a_sentinel_in_one_band_masks_unless_that_band_is_left_out(tiff):
    array = RGB.astype(np.int16)
    array[~KEEP, 1] = -9999
    options = {"photometric": "rgb", "extratags": [(42113, "s", 0, "-9999")]}
    assert same(tiff(array, **options).valid, KEEP)
    assert tiff(array, {"bands": [0, 2]}, **options).valid.all()


@pytest.mark.parametrize("metadata", [None, {}])
def test_masks_and_overviews_are_not_pages(tmp_path, metadata):
    with tifffile.TiffWriter(tmp_path / "a.tif") as writer:
        writer.write(RGB, metadata=metadata)
        writer.write(RGB[::2, ::2], subfiletype=1, metadata=metadata)
        writer.write(KEEP, subfiletype=4, photometric="mask", metadata=metadata)
        writer.write(KEEP[::2, ::2], subfiletype=5, photometric="mask", metadata=metadata)
    image = read_image(tmp_path / "a.tif")
    assert same(image.pixels, RGB) and same(image.valid, KEEP) and not image.notes


def test_pages_of_mixed_sizes_keep_their_order(tmp_path):
    pages = [RGB, RGB[::2, ::2], RGB[::-1]]
    with tifffile.TiffWriter(tmp_path / "a.tif") as writer:
        for page in pages:
            writer.write(page, metadata=None)
    for number, page in enumerate(pages):
        assert same(read_image(tmp_path / "a.tif", page=number).pixels, page)


@pytest.mark.parametrize(
    ("axes", "options"),
    [
        ("TZCYX", {"imagej": True}),
        ("TZCYX", {"imagej": True, "truncate": True}),
        ("TZCYX", {"ome": True, "compression": "lzw"}),
        ("CTZYX", {"ome": True}),
        ("TCZYX", {}),
    ],
)
def test_channels_are_bands_and_other_axes_are_pages(tiff, axes, options):
    stack = RNG.integers(0, 4096, (2, 3, 4, 20, 30), dtype=np.uint16)
    stored = stack.transpose(["TZCYX".index(axis) for axis in axes])
    image = tiff(stored, {"page": 4}, metadata={"axes": axes}, photometric="minisblack", **options)
    assert same(image.pixels, stack[1, 1].transpose(1, 2, 0))
    assert "page 4 of 6" in image.notes[0]


def test_every_layout_of_many_bands(tiff):
    planar = DEEP.transpose(2, 0, 1)
    assert same(tiff(DEEP).pixels, DEEP)
    assert same(tiff(DEEP[..., :2]).pixels, DEEP[..., :2])
    assert same(tiff(DEEP[..., :1]).pixels, DEEP[..., :1])
    assert same(tiff(DEEP, photometric="minisblack", planarconfig="contig").pixels, DEEP)
    assert same(tiff(planar, planarconfig="separate", tile=(16, 16), bigtiff=True).pixels, DEEP)
    assert same(tiff(planar, {"page": 3}).pixels, DEEP[..., 3:4])
    assert same(tiff(DEEP, {"bands": (4, 0)}).pixels, DEEP[..., [4, 0]])
    assert same(tiff(DEEP[:1, :1, 0]).pixels, DEEP[:1, :1, :1])


@pytest.mark.parametrize("suffix", ["gif", "png", "webp"])
def test_animations_are_pages(tmp_path, suffix):
    frames = [PIL.Image.new("RGB", (9, 7), colour) for colour in ("red", "lime", "blue")]
    path = tmp_path / f"a.{suffix}"
    frames[0].save(path, save_all=True, append_images=frames[1:], lossless=True)
    image = read_image(path, page=2)
    assert (image.pixels == (0, 0, 255)).all() and "page 2 of 3" in image.notes[0]
    with pytest.raises(ValueError, match="no page 3"):
        read_image(path, page=3)


@pytest.mark.parametrize("kept", [0, 0.01, 0.6])
@pytest.mark.parametrize("kind", ["jpg", "png", "webp", "bmp", "gif", "deep", "zlib", "jpeg", None])
def test_truncated_files_are_refused(tmp_path, kind, kept):
    path, noise = tmp_path / f"a.{kind}", RNG.integers(0, 256, (64, 64, 3), dtype=np.uint8)
    if kind == "deep":
        path.write_bytes(imagecodecs.png_encode(noise * np.uint16(257)))
    elif kind in ("zlib", "jpeg", None):
        tifffile.imwrite(path, noise, compression=kind)
    else:
        PIL.Image.fromarray(noise).save(path)
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * kept)])
    with pytest.raises(ValueError, match=r"^cannot read .*a\..*: \S.*$"):
        read_image(path)


@pytest.mark.parametrize("kind", ["ome", "imagej"])
def test_a_stack_that_lost_its_end_is_not_read_as_one_channel(tmp_path, kind):
    path = tmp_path / "a.tif"
    tifffile.imwrite(path, DEEP.transpose(2, 0, 1), metadata={"axes": "CYX"}, **{kind: True})
    content = path.read_bytes()
    for kept in (len(content) - 200, len(content) // 2):
        path.write_bytes(content[:kept])
        with pytest.raises(ValueError, match="truncated"):
            read_image(path)


def test_content_decides_the_format(tmp_path):
    tifffile.imwrite(tmp_path / "a.jpg", DEEP[..., :3])
    PIL.Image.fromarray(RGB).save(tmp_path / "b.tif", "PNG")
    assert same(read_image(tmp_path / "a.jpg").pixels, DEEP[..., :3])
    assert same(read_image(tmp_path / "b.tif").pixels, RGB)


def test_limits_are_refused_from_the_header(tmp_path, tiff):
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", 10**5, 10**5, 8, 2, 0, 0, 0))
    content = imagecodecs.png_encode(RGB)
    (tmp_path / "a.png").write_bytes(content[:8] + header + content[33:])
    tifffile.imwrite(tmp_path / "b.tif", RGB)
    with tifffile.TiffFile(tmp_path / "b.tif", mode="r+") as file:
        for name in ("ImageWidth", "ImageLength"):
            file.pages[0].tags[name].overwrite(10**5)
    for name in ("a.png", "b.tif"):
        with pytest.raises(ValueError, match="100000×100000 pixels; the limit"):
            read_image(tmp_path / name)
    with pytest.raises(ValueError, match="2000 bands; the limit"):
        tiff(np.zeros((2, 2, 2000), np.uint8), photometric="minisblack", planarconfig="contig")


def test_pillows_own_limit_neither_applies_nor_changes(tmp_path, monkeypatch):
    monkeypatch.setattr(PIL.Image, "MAX_IMAGE_PIXELS", 10)
    PIL.Image.fromarray(RGB).save(tmp_path / "a.png")
    assert same(read_image(tmp_path / "a.png").pixels, RGB) and PIL.Image.MAX_IMAGE_PIXELS == 10


@pytest.mark.parametrize("options", [{"page": -1}, {"page": 1}, {"bands": [3]}, {"bands": []}])
def test_bad_options_are_named(tiff, options):
    with pytest.raises(ValueError, match=next(iter(options))):
        tiff(RGB, options)


def test_missing_files_and_folders(tmp_path):
    for error in (FileNotFoundError, ValueError):
        with pytest.raises(error, match="absent.png: no such file"):
            read_image(tmp_path / "absent.png")
    with pytest.raises(ValueError, match="directory"):
        read_image(tmp_path)


def test_pillow_images_and_mask_files(tmp_path):
    indexed = PIL.Image.fromarray(RGB).quantize(16)
    PIL.Image.fromarray(KEEP).convert("RGB").save(tmp_path / "mask.png")
    image = load_image(indexed, mask=tmp_path / "mask.png")
    assert same(image.pixels, np.asarray(indexed.convert("RGB"))) and same(image.valid, KEEP)


@pytest.mark.parametrize("mode", ["1", "L", "LA", "P", "RGB", "RGBA", "I;16"])
@pytest.mark.parametrize("keyed", [False, True])
def test_a_pillow_image_reads_as_its_file_does(tmp_path, mode, keyed):
    picture = PIL.Image.fromarray(np.dstack([RGB, KEEP * np.uint8(255)]))
    picture = (picture if "A" in mode else picture.convert("L")).convert(mode)
    key = {"transparency": picture.getpixel((3, 4))} if keyed and "A" not in mode else {}
    picture.save(tmp_path / "a.png", **key)
    held, read = load_image(PIL.Image.open(tmp_path / "a.png")), read_image(tmp_path / "a.png")
    assert same(held.valid, read.valid) and same(held.pixels > 0, read.pixels > 0)


def test_a_pillow_image_stays_as_the_caller_holds_it(tmp_path):
    exif, path = PIL.Image.Exif(), tmp_path / "a.jpg"
    exif[274] = 6
    PIL.Image.fromarray(RGB).save(path, exif=exif)
    picture = PIL.Image.open(path)
    for held in (picture, picture.rotate(-90, expand=True)):
        image = load_image(held)
        assert same(image.pixels, np.asarray(held)) and "EXIF" in image.notes[0]
    turned = load_image(PIL.ImageOps.exif_transpose(picture))
    assert same(turned.pixels, read_image(path).pixels) and not turned.notes


@pytest.mark.parametrize("encoding", ["utf-8", "latin-1"])
def test_a_citation_keeps_its_bytes(tmp_path, tiff, encoding):
    text = " Réseau géodésique| ".encode(encoding) + b"\0"
    result = segment(tiff(BLOCKS, extratags=[(34737, "s", 0, text)]))
    first = result.save(tmp_path / "first")
    for paths in (first, load_result(first["result"]).save(tmp_path / "second")):
        with tifffile.TiffFile(paths["labels"]) as file:
            tag = file.pages[0].tags[34737]
        assert paths["labels"].read_bytes()[tag.valueoffset :][: tag.count] == text


@pytest.mark.parametrize(
    ("dtype", "stored", "text"),
    [
        ("f4", np.finfo("f4").min, "-3.40282e+38"),
        ("f4", np.finfo("f4").max, "3.402823e+38"),
        ("f4", -3.40282e38, "-3.40282e+38"),
        ("f8", np.finfo("f4").min, "-3.40282e+38"),
        ("f8", np.finfo("f8").min, "-1.79769e+308"),
    ],
)
def test_rounded_nodata_is_masked(tiff, dtype, stored, text):
    array = np.where(KEEP, RGB[..., 0].astype(dtype), stored)
    assert same(tiff(array, extratags=[(42113, "s", 0, text)]).valid, KEEP)


def test_a_band_of_nan_is_named_and_can_be_left_out(tiff):
    array = DEEP.astype(np.float32)
    array[..., 3] = np.nan
    with pytest.raises(ValueError, match="band 3 .*--bands"):
        tiff(array)
    assert tiff(array, {"bands": [0, 1, 2, 4]}).valid.all()


@pytest.mark.parametrize(
    ("shape", "default"),
    [
        ((29, 29, 40), "cube"),
        ((61, 34, 20), None),
        ((51, 21, 22), None),
        ((7, 20, 30), "stack"),
        ((50, 20, 20), "stack"),
    ],
)
def test_an_unlabelled_array_is_a_cube_a_stack_or_a_question(tiff, shape, default):
    array = RNG.integers(0, 4096, shape, dtype=np.uint16)
    if default:
        assert same(tiff(array).pixels, array if default == "cube" else array[0, ..., None])
    else:
        with pytest.raises(ValueError, match=f"--page 0.*--bands 0-{shape[2] - 1}"):
            tiff(array)
    if default == "stack":
        with pytest.raises(ValueError, match="bands asks for 2"):
            tiff(array, {"bands": [2, 1, 0]})
    else:
        assert same(tiff(array, {"bands": range(shape[2])}).pixels, array)
    for page in (0, 5):
        assert same(tiff(array, {"page": page}).pixels[..., 0], array[page])
    assert same(tiff(array, metadata={"axes": "ZYX"}).pixels[..., 0], array[0])


@pytest.mark.parametrize("options", [{"imagej": True}, {"ome": True}, {"metadata": None}])
def test_narrow_pages_are_a_cube_in_any_kind_of_tiff(tiff, options):
    assert same(tiff(DEEP, **options).pixels, DEEP)
    assert same(tiff(np.stack([DEEP // 2, DEEP]), {"page": 1}).pixels, DEEP)


def test_nan_as_windows_spells_it(tiff):
    array = np.where(KEEP, RGB[..., 0], np.nan)
    assert same(tiff(array, extratags=[(42113, "s", 0, "-1.#QNAN")]).valid, KEEP)


def test_bands_are_not_taken_from_the_last_axis_if_they_may_come_first(tiff):
    with pytest.raises(ValueError, match="--page 0.*channel_axis"):
        tiff(np.zeros((20, 61, 34), np.uint8), {"bands": [2, 1, 0]})


@pytest.mark.filterwarnings("ignore:.*stored as RGB:DeprecationWarning")
def test_tifffiles_defaults_do_not_change_an_array(tiff):
    assert same(tiff(KEEP).pixels[..., 0], KEEP)
    for array in (DEEP[..., :4] >> 4, DEEP[..., :4] / np.float32(70000)):
        assert same(tiff(array).pixels, array)
    for opaque in (255, 4095, 65535):
        assert same(tiff(np.dstack([DEEP[..., :3], KEEP * np.uint16(opaque)])).valid, KEEP)


def test_an_imagej_stack_of_colour_pictures_has_pages(tiff):
    assert same(tiff(np.stack([RGB // 2, RGB]), {"page": 1}, imagej=True).pixels, RGB)


def test_camera_raw_is_refused_not_read_as_its_thumbnail(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.nef") as writer:
        writer.write(RGB[::2, ::2], subfiletype=1, subifds=1, metadata=None)
        writer.write(DEEP[..., 0], photometric="cfa", metadata=None)
    with pytest.raises(ValueError, match="camera raw"):
        read_image(tmp_path / "a.nef")


@pytest.mark.parametrize("maximum", [100, 255, 1023, 4095, 65535])
@pytest.mark.parametrize("magic", ["P2", "P3", "P5", "P6"])
def test_netpbm_keeps_its_numbers(tmp_path, magic, maximum):
    dtype, path = np.dtype("u1" if maximum < 256 else "u2"), tmp_path / "a.pnm"
    array = (DEEP[..., : 3 if magic in ("P3", "P6") else 1] % maximum).astype(dtype)
    body = array.astype(dtype.newbyteorder(">")).tobytes()
    body = " ".join(map(str, array.ravel())).encode() if magic in ("P2", "P3") else body
    content = f"{magic}\n# Created by GIMP version 2.10\n30 20\n{maximum}\n".encode() + body
    path.write_bytes(content)
    pixels = read_image(path).pixels
    assert same(pixels, array) and pixels.dtype == dtype
    path.write_bytes(content[:-100])
    with pytest.raises(ValueError, match="cannot read"):
        read_image(path)


@pytest.mark.parametrize("bands", [1, 3])
@pytest.mark.parametrize(
    "options", [{"bitspersample": 12, "level": 99}, {"bitspersample": 16, "lossless": True}]
)
def test_deep_jpeg(tmp_path, bands, options):
    array, exif, path = BLOCKS[..., :bands] * np.uint16(16), PIL.Image.Exif(), tmp_path / "a.jpg"
    exif[274] = 6
    content, extra = imagecodecs.jpeg_encode(array, **options), exif.tobytes()
    content = content[:2] + b"\xff\xe1" + struct.pack(">H", len(extra) + 2) + extra + content[2:]
    path.write_bytes(content)
    assert np.abs(read_image(path).pixels - np.rot90(array, -1).astype(int)).mean() < 30
    path.write_bytes(content[:-20])
    with pytest.raises(ValueError, match="truncated"):
        read_image(path)


def test_a_fourth_band_of_jpeg_2000_is_alpha_only_if_the_file_says_so(tmp_path):
    array, path = np.dstack([RGB, KEEP * np.uint8(255)]), tmp_path / "a.jp2"
    PIL.Image.fromarray(array).save(path)
    assert same(read_image(path).pixels, RGB) and same(read_image(path).valid, KEEP)
    path.write_bytes(imagecodecs.jpeg2k_encode(array, colorspace="unspecified", reversible=True))
    assert b"cdef" not in path.read_bytes()  # the box that would declare an alpha band
    assert same(read_image(path).pixels, array) and read_image(path).valid.all()
    path.write_bytes(imagecodecs.jpeg2k_encode(DEEP, reversible=True))
    with pytest.raises(ValueError, match="more than four bands"):
        read_image(path)


@pytest.mark.parametrize(
    ("dtype", "stored", "named"),
    [
        (np.uint8, 0, 0),
        (np.uint16, 65535, 65535.0),
        (np.int16, -9999, -9999),
        (np.float32, -999.9, -999.9),
        (np.float32, np.finfo(np.float32).min, -3.4e38),
        (np.float32, np.nan, np.nan),
    ],
)
def test_a_named_nodata_masks_what_the_tag_would(tiff, dtype, stored, named):
    pixels = RGB.astype(dtype)
    pixels[~KEEP] = pixels[0, :, 1] = stored
    tagged = tiff(pixels, photometric="rgb", extratags=[(42113, "s", 0, str(stored))]).valid
    assert np.array_equal(tagged[1:], KEEP[1:]) and tagged[0].any() == (stored == 0)
    assert np.array_equal(tiff(pixels, {"nodata": named}, photometric="rgb").valid, tagged)
    assert np.array_equal(load_image(pixels, nodata=named).valid, tagged)


@pytest.mark.parametrize(
    ("dtype", "nodata"),
    [("u1", -9999), ("u1", 256), ("i2", 0.5), ("i2", np.nan), ("u2", np.inf), ("f4", -1e300)],
)
def test_a_nodata_that_cannot_occur_is_refused(tiff, dtype, nodata):
    with pytest.raises(ValueError, match="nodata=.* cannot occur"):
        tiff(RGB[..., 0].astype(dtype), {"nodata": nodata})


@pytest.mark.parametrize("nodata", ["0", True, [0, 1]])
def test_nodata_must_be_a_number(tiff, nodata):
    with pytest.raises(TypeError, match="nodata must be a number"):
        tiff(RGB, {"nodata": nodata})
