"""Make the photos that sweep.py times, once. They take 1.7 GB, and nothing was tuned on them."""

import json
import shutil
from io import BytesIO
from pathlib import Path

import numpy as np
import scenes
import tifffile
from PIL import Image
from protocol import WORK, arguments, photo_set

INPUTS = WORK / "sweep"
CAMERAS, PHOTOS_A_CAMERA = 100, 1000
LARGE_PHOTOS = 50


def references(data: Path, folder: Path) -> None:
    photos = photo_set(data, "butterflies")
    for species, each in ((21, 5), (70, 5), (70, 15)):
        for name in photos.names[:species]:
            place = folder / str(species * each) / name
            place.mkdir(parents=True)
            for row in np.flatnonzero(photos.species == name)[:each]:
                shutil.copyfile(photos.paths[row], place / photos.paths[row].name)


def season(data: Path, folder: Path) -> None:
    """No two are the same picture, and none has a time, which is the costly case for finding bursts."""
    rng = np.random.default_rng(0)
    originals = [Image.open(path).convert("RGB") for path in sorted(data.glob("butterflies/*/*"))]
    for camera in range(CAMERAS):
        place = folder / f"camera {camera:02}"
        place.mkdir()
        for number, index in enumerate(rng.permutation(len(originals))[:PHOTOS_A_CAMERA]):
            original = originals[index]
            shares = np.concatenate([rng.uniform(0, 0.1, 2), rng.uniform(0.9, 1, 2)])
            window = tuple(shares * np.tile(original.size, 2))
            photo = original.resize(original.size, Image.Resampling.BILINEAR, window)
            photo.save(place / f"IMG_{number:04}.jpg", quality=85)


def sheets(data: Path, folder: Path) -> None:
    """Ten butterflies on a cloth, with their boxes in a COCO file."""
    rng, animals = np.random.default_rng(0), scenes.field_animals(data)
    images, annotations = [], []
    for number in range(LARGE_PHOTOS):
        sheet = scenes.sheet((1600, 1200), (225, 225, 215), rng)
        for box in scenes.scatter(sheet, list(rng.choice(animals, 10)), 0.015, rng):
            bbox = [box.left, box.top, box.width, box.height]
            annotations.append({"image_id": number, "category_id": 1, "bbox": bbox})
        images.append({"id": number, "file_name": f"{number:02}.jpg"})
        sheet.save(folder / f"{number:02}.jpg", quality=90)
    coco = {"images": images, "annotations": annotations, "categories": [{"id": 1, "name": "animal"}]}
    (folder / "boxes.json").write_text(json.dumps(coco))


def blanks(data: Path, folder: Path) -> None:
    """12 megapixels of foliage or landscape, in which the search for an animal goes on the longest."""
    rng, animals = np.random.default_rng(0), scenes.field_animals(data)
    size = (1600, 1200)
    for number in range(LARGE_PHOTOS):
        scene = scenes.landscape(size, data, rng) if number % 2 else scenes.foliage(size, animals, rng)
        scene.resize((4000, 3000), Image.Resampling.BILINEAR).save(folder / f"{number:02}.jpg", quality=92)


def heic(data: Path, folder: Path) -> None:
    """One phone's photo, many times. Without the cache, each copy costs the same."""
    for number in range(LARGE_PHOTOS):
        shutil.copyfile(data / "cameras" / "IMG_5195.HEIC", folder / f"{number:02}.heic")


def raw(data: Path, folder: Path) -> None:
    """A 12-megapixel DNG with a preview of full size, as cameras write."""
    photo = Image.open(min(data.glob("field/*/*"))).resize((4000, 3000), Image.Resampling.BILINEAR)
    preview, first = BytesIO(), folder / "00.dng"
    photo.save(preview, "JPEG", quality=92)
    with tifffile.TiffWriter(first) as tiff:
        camera = [(271, "s", 0, "Test"), (272, "s", 0, "One"), (50706, "B", 4, (1, 4, 0, 0))]
        layout = {"shape": (3000, 4000, 3), "dtype": np.uint8, "rowsperstrip": 3000, "photometric": "rgb"}
        strip = iter([preview.getvalue()])
        tiff.write(strip, subfiletype=1, subifds=1, compression="zlib", extratags=camera, **layout)
        mosaic = [(33421, "H", 2, (2, 2)), (33422, "B", 4, (0, 1, 1, 2))]
        tiff.write(np.asarray(photo.convert("L"), np.uint16) * 257, photometric="cfa", extratags=mosaic)
    with tifffile.TiffFile(first, mode="r+b") as tiff:  # It would not write the strip under JPEG's name.
        for tag, jpeg in (("Compression", 7), ("PhotometricInterpretation", 6)):
            tiff.pages[0].tags[tag].overwrite(jpeg)
    for number in range(1, LARGE_PHOTOS):
        (folder / f"{number:02}.dng").hardlink_to(first)


if __name__ == "__main__":
    options = arguments(__doc__).parse_args()
    for make in (references, sheets, blanks, heic, raw, season):
        finished = INPUTS / make.__name__
        if not finished.exists():
            draft = finished.with_suffix(".part")
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir(parents=True)
            make(options.data, draft)
            draft.rename(finished)
