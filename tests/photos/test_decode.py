import struct
import subprocess
import sys
import zlib
from datetime import datetime
from io import BytesIO

import numpy as np
import pillow_heif
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps

from holotype.errors import PhotoError
from holotype.photos.box import Box
from holotype.photos.decode import Photo

pytestmark = pytest.mark.filterwarnings(
    "ignore::PIL.Image.DecompressionBombWarning",
    "ignore::UserWarning:PIL.JpegImagePlugin",
    "ignore::UserWarning:PIL.TiffImagePlugin",
)

FORMATS = ["JPEG", "PNG", "BMP", "TIFF", "WEBP", "AVIF", "HEIF", "MPO"]


def scene(width=240, height=160):
    """Smooth, and unlike itself under every turn and flip."""
    y, x = np.indices((height, width)) / np.reshape([height, width], (2, 1, 1))
    channels = [255 * x, 255 * y, 128 + 100 * np.sin(9 * x * y)]
    return Image.fromarray(np.dstack(channels).astype(np.uint8))


def saved(image, kind="JPEG", **options):
    file = BytesIO()
    if kind == "HEIF":
        pillow_heif.from_pillow(image).save(file, **options)
    elif kind == "MPO":
        image.save(file, kind, save_all=True, append_images=[ImageOps.invert(image)], **options)
    else:
        image.save(file, kind, **options)
    return file.getvalue()


def difference(first, second):
    assert first.size == second.size
    return np.abs(np.asarray(first, float) - np.asarray(second, float)).mean()


@pytest.mark.parametrize("kind", FORMATS)
@pytest.mark.parametrize("side", [40, 1000])
def test_every_format_gives_the_pixels_of_the_jpeg(kind, side):
    photo = Photo(saved(scene(), kind))
    assert photo.size == (240, 160)
    assert difference(photo.pixels(side), Photo(saved(scene())).pixels(side)) < 4


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP", "AVIF", "HEIF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_orientation_comes_upright(kind, orientation):
    stored = scene()
    stored.getexif()[274] = {6: 8, 8: 6}.get(orientation, orientation)
    stored = Image.fromarray(np.asarray(ImageOps.exif_transpose(stored)))
    exif = Image.Exif()
    exif[274] = orientation
    data = saved(stored, kind, exif=exif.tobytes())

    photo, box = Photo(data), Box(20, 10, 200, 90)
    assert photo.size == (240, 160)
    assert difference(photo.pixels(1000, box), scene().crop(box)) < 4
    if kind != "HEIF":
        assert difference(Photo(Image.open(BytesIO(data))).pixels(1000), scene()) < 4


def test_real_camera_files_are_read_upright(data):
    files = [path for path in (data / "cameras").rglob("*") if path.is_file()]
    photos = {path.name: Photo(path.read_bytes()) for path in files}
    assert {photo.pixels(224).mode for photo in photos.values()} == {"RGB"}
    upright = np.ravel(photos["landscape_1.jpg"].pixels(50))
    for number in range(2, 9):
        assert np.corrcoef(np.ravel(photos[f"landscape_{number}.jpg"].pixels(50)), upright)[0, 1] > 0.9


GREY = np.asarray(scene().convert("L"))


@pytest.mark.parametrize(
    ("values", "kind"),
    [
        (GREY, "JPEG"),
        (GREY.astype(np.uint16) * 257, "PNG"),
        (GREY.astype(np.uint16) * 16, "TIFF"),
        ((GREY.astype(np.uint16) * 257).astype(">u2"), "TIFF"),
        (GREY.astype(np.int32) * 257, "TIFF"),
        (GREY.astype(np.float32) / 255, "TIFF"),
    ],
)
def test_grey_of_any_depth_keeps_its_range(values, kind):
    pixels = Photo(saved(Image.fromarray(values), kind)).pixels(1000)
    assert difference(pixels, Image.fromarray(GREY).convert("RGB")) < 2


def test_sixteen_bit_colour_keeps_its_range():
    file = BytesIO()
    tifffile.imwrite(file, np.asarray(scene()).astype(np.uint16) * 257)
    assert difference(Photo(file.getvalue()).pixels(1000), scene()) < 1


@pytest.mark.parametrize(
    ("mode", "kind"), [("P", "PNG"), ("CMYK", "JPEG"), ("CMYK", "TIFF"), ("LAB", "TIFF")]
)
def test_other_colour_models(mode, kind):
    image = scene().quantize(method=Image.Quantize.MEDIANCUT) if mode == "P" else scene().convert(mode)
    assert difference(Photo(saved(image, kind)).pixels(1000), scene()) < 6


@pytest.mark.parametrize(
    ("mode", "colour", "options"),
    [("RGBA", (255, 0, 0, 0), {}), ("LA", (0, 0), {}), ("P", 0, {"transparency": 0})],
)
def test_transparency_goes_on_grey(mode, colour, options):
    data = saved(Image.new(mode, (8, 8), colour), "PNG", **options)
    assert Photo(data).pixels(8).getpixel((3, 3)) == (128, 128, 128)


def test_arrays_of_bytes_and_of_fractions():
    array = np.asarray(scene())
    assert difference(Photo(array).pixels(1000), scene()) == 0
    assert difference(Photo(array / 255).pixels(1000), scene()) == 0
    with pytest.raises(PhotoError, match="shape"):
        Photo(array.transpose(2, 0, 1))


@pytest.mark.parametrize("kind", FORMATS[:-1])
@pytest.mark.parametrize("share", [0.02, 0.5, 0.9])
def test_a_truncated_file_is_an_error(kind, share):
    data = saved(scene(), kind)
    with pytest.raises(PhotoError, match=r"cut short|damaged"):
        Photo(data[: int(len(data) * share)]).pixels(20)


@pytest.mark.parametrize("ending", [b"\xff\xd9", bytes(50_000)], ids=["closed", "zeros"])
@pytest.mark.parametrize("side", [20, 1000])
def test_a_truncated_jpeg_that_was_patched_up_is_still_an_error(ending, side):
    data = saved(scene())
    with pytest.raises(PhotoError, match="cut short"):
        Photo(data[: len(data) // 2] + ending).pixels(side)


@pytest.mark.parametrize("trailer", [b"", bytes(50_000)], ids=["plain", "padded"])
def test_a_whole_jpeg_with_a_grey_border_is_read(trailer):
    framed = ImageOps.expand(scene(), 64, (128, 128, 128))
    assert difference(Photo(saved(framed) + trailer).pixels(1000), framed) < 3


@pytest.mark.parametrize(("data", "cause"), [(b"", "empty"), (b"Field notes\n" * 9, "not a photo")])
def test_what_is_no_photo_names_the_cause(data, cause):
    with pytest.raises(PhotoError, match=cause):
        Photo(data)


SAMPLES = [saved(scene(48, 32), kind) for kind in FORMATS]


@given(st.sampled_from(SAMPLES), st.lists(st.tuples(st.integers(0, 400), st.integers(0, 255)), max_size=4))
def test_damage_gives_a_picture_or_a_photo_error(data, changes):
    damaged = bytearray(data)
    for position, value in changes:
        damaged[position % len(data)] = value
    try:
        assert Photo(bytes(damaged)).pixels(16).mode == "RGB"
    except PhotoError as error:
        assert str(error).startswith("The ")


@pytest.mark.parametrize("side", [23_000, 60_000])
def test_a_header_over_the_limit_is_refused(side):
    data = bytearray(saved(scene(), "PNG"))
    data[16:24] = struct.pack(">II", side, side)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    with pytest.raises(PhotoError, match="500 megapixels"):
        Photo(bytes(data))


def test_a_hundred_megapixels_are_never_held_at_full_size():
    photo = Photo(saved(Image.new("L", (12_000, 8_400), 90)))
    assert photo.size == (12_000, 8_400)
    assert photo.pixels(224).size == (1_500, 1_050)
    assert photo.pixels(224, Box(0, 0, 200, 200)).size == (100, 100)


@pytest.mark.parametrize("kind", ["JPEG", "PNG"])
def test_pixels_come_at_the_smallest_scale_whatever_was_asked_before(kind):
    data = saved(scene(), kind)
    used = Photo(data)
    used.pixels(1000).paste(0, (0, 0, 240, 160))
    for side, size in [(20, (30, 20)), (21, (60, 40)), (80, (120, 80)), (81, (240, 160))]:
        assert used.pixels(side).size == size
        assert used.pixels(side).tobytes() == Photo(data).pixels(side).tobytes()
    assert used.fingerprint == Photo(data).fingerprint


def test_a_jpeg_needs_neither_the_heif_nor_the_raw_library(tmp_path):
    (tmp_path / "a.jpg").write_bytes(saved(scene()))
    program = (
        "import sys; from holotype.photos.decode import Photo; Photo(open('a.jpg', 'rb').read()).pixels(9);"
        "sys.exit('rawpy' in sys.modules or 'pillow_heif' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program], cwd=tmp_path).returncode == 0


def dng(preview):
    """As cameras lay it out: a thumbnail first, then the mosaic and any preview in subdirectories."""
    mosaic = np.asarray(scene(1200, 800).convert("L")).astype(np.uint16) * 257
    camera = [(271, "s", 0, "Test"), (272, "s", 0, "One"), (274, "H", 1, 6), (50706, "B", 4, (1, 4, 0, 0))]
    camera.append((36867, "s", 0, "2026:05:17 09:26:00"))
    pattern = [(33421, "H", 2, (2, 2)), (33422, "B", 4, (0, 1, 1, 2))]
    file = BytesIO()
    with tifffile.TiffWriter(file) as tiff:
        thumbnail = np.asarray(scene(160, 120))
        tiff.write(thumbnail, subfiletype=1, subifds=1 + preview, extratags=camera, metadata=None)
        if preview:
            shape = {"shape": (720, 1080, 3), "dtype": np.uint8, "rowsperstrip": 720, "photometric": "rgb"}
            tiff.write(
                iter([saved(scene(1080, 720))]), subfiletype=1, compression="zlib", metadata=None, **shape
            )
        tiff.write(mosaic, photometric="cfa", extratags=pattern, metadata=None)
    if preview:  # tifffile stores ready-made JPEG data only under the name of a codec that it has.
        with tifffile.TiffFile(file, offset=0) as tiff:
            tiff.pages[0].pages[0].tags["Compression"].overwrite(7)
            tiff.pages[0].pages[0].tags["PhotometricInterpretation"].overwrite(6)
    return file.getvalue()


@pytest.mark.parametrize("magic", [b"II*\0", b"IIRO"], ids=["as DNG", "as ORF"])
def test_raw_is_read_through_its_preview_upright_with_its_time(magic):
    photo = Photo(magic + dng(preview=True)[4:])
    assert difference(photo.pixels(2000), scene(1080, 720).rotate(-90, expand=True)) < 3
    assert photo.metadata.taken_at == datetime(2026, 5, 17, 9, 26)


def test_raw_with_only_a_thumbnail_is_developed():
    assert Photo(dng(preview=False)).size == (400, 600)


@pytest.mark.parametrize(("preview", "length"), [(True, 59_000), (True, 70_000), (False, 1_000_000)])
def test_truncated_raw_is_an_error_and_not_its_thumbnail(preview, length):
    with pytest.raises(PhotoError, match="cut short"):
        Photo(dng(preview)[:length]).pixels(224)


def test_a_tiff_with_smaller_copies_inside_is_not_raw():
    file = BytesIO()
    with tifffile.TiffWriter(file) as tiff:
        tiff.write(np.asarray(scene()), subifds=1)
        tiff.write(np.asarray(scene(120, 80)), subfiletype=1)
    assert difference(Photo(file.getvalue()).pixels(1000), scene()) == 0
