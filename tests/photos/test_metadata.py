import json
import subprocess
from datetime import datetime
from io import BytesIO

import pytest
from PIL import Image
from PIL.TiffImagePlugin import IFDRational

from holotype.photos.decode import Photo
from holotype.photos.metadata import Metadata

RIO = {1: "S", 2: (22.0, 54.0, 36.0), 3: "W", 4: (43.0, 12.0, 0.0)}


def read(exif, kind="JPEG"):
    file = BytesIO()
    Image.new("RGB", (8, 8), "green").save(file, kind, exif=exif)
    photo = Photo(file.getvalue())
    assert photo.pixels(8).size == (8, 8)
    return photo.metadata


def tags(time="2026:05:17 09:26:00", gps=RIO):
    exif = Image.Exif()
    exif[0x8769], exif[0x8825] = {0x9003: time}, gps
    return exif.tobytes()


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP", "AVIF"])
def test_south_and_west_are_negative(kind):
    assert read(tags(), kind) == Metadata(datetime(2026, 5, 17, 9, 26), -22.91, -43.2)


@pytest.mark.parametrize("time", ["0000:00:00 00:00:00", "    :  :     :  :  ", "2026:02:30 09:00:00", ""])
def test_an_impossible_date_is_empty(time):
    assert read(tags(time)) == Metadata(None, -22.91, -43.2)


@pytest.mark.parametrize(
    "fault",
    [{2: (IFDRational(22, 0), 0.0, 0.0)}, {2: (95.0, 0.0, 0.0)}, {1: ""}, {2: (0.0,) * 3, 4: (0.0,) * 3}],
    ids=["zero denominator", "beyond the pole", "no hemisphere", "no fix"],
)
def test_an_impossible_position_is_empty(fault):
    assert read(tags(gps=RIO | fault)) == Metadata(datetime(2026, 5, 17, 9, 26))


@pytest.mark.parametrize("exif", [b"Exif\0\0nonsense", tags()[:30], b"Exif\0\0MM\0*\xff\xff\xff\xff"])
@pytest.mark.filterwarnings("ignore:Corrupt EXIF")
def test_broken_exif_costs_only_its_cells(exif):
    assert read(exif) == Metadata()


def test_real_files_agree_with_exiftool(data):
    wanted = ["-EXIF:DateTimeOriginal", "-Reconyx:DateTimeOriginal", "-Composite:GPSL*itude"]
    listing = subprocess.run(
        ["exiftool", "-r", "-n", "-json", *wanted, data / "cameras"], capture_output=True
    )
    files = json.loads(listing.stdout)
    assert len(files) > 40
    for theirs in files:
        ours = Photo((data / theirs["SourceFile"]).read_bytes()).metadata
        assert (ours.taken_at and f"{ours.taken_at:%Y:%m:%d %H:%M:%S}") == theirs.get("DateTimeOriginal")
        position = (theirs.get("GPSLatitude"), theirs.get("GPSLongitude"))
        assert (ours.latitude, ours.longitude) == pytest.approx(position, abs=1e-6)
