"""Drawing one made-up butterfly on a made-up ground."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image, ImageColor, ImageDraw, ImageEnhance, ImageFilter

type Points = NDArray[np.float64]
type Outline = tuple[tuple[float, float], ...]

SIZE = (480, 360)
_CANVAS = 480
_GROUNDS = (
    ("#3f6b35", "#7fa650", "#2c4d2a", "#a9c46c"),  # Leaves.
    ("#55783c", "#93b35a", "#39582f", "#e9e3b4"),  # A meadow.
    ("#b9a584", "#d6c6a5", "#96825f", "#e6dcc4"),  # Sand.
    ("#7d8484", "#a3aaa5", "#5d6566", "#bcc2b4"),  # Stone.
    ("#8a7056", "#a98e6e", "#66503c", "#8f9a62"),  # Fallen leaves.
)


@dataclass(frozen=True, slots=True)
class Wings:
    """The right wings' outlines. The body is at (0, 0), x runs outwards to 1, and y runs towards the tail."""

    fore: Outline
    hind: Outline


@dataclass(frozen=True, slots=True)
class Pattern:
    """How a species looks. Places on a wing run from 0 at the body to 1 at the edge."""

    wings: Wings
    colour: str
    edge: str
    bands: tuple[tuple[float, float, str], ...] = ()
    """From where to where, in what colour."""
    veins: bool = False
    dots: str | None = None
    """The colour of a row of dots along the edge."""
    eyes: tuple[str, ...] = ()
    """The rings of an eyespot, outermost first."""


def draw_ground(rng: np.random.Generator) -> Image.Image:
    base, *tones = _GROUNDS[rng.integers(len(_GROUNDS))]
    small = Image.new("RGB", (SIZE[0] // 2, SIZE[1] // 2), base)
    pen = ImageDraw.Draw(small, "RGBA")
    leaf = _smooth(((-1, 0), (-1, 0), (0, 0.6), (1, 0), (1, 0), (0, -0.6)))
    for _ in range(70):
        blade = leaf * rng.uniform(8, 45) @ _turn(rng.uniform(0, np.pi)) + rng.uniform(0, small.size)
        pen.polygon(blade.ravel().tolist(), (*ImageColor.getrgb(tones[rng.integers(len(tones))]), 110))
    return small.filter(ImageFilter.GaussianBlur(rng.uniform(1, 2.5))).resize(SIZE, Image.Resampling.BILINEAR)


def draw_photo(pattern: Pattern, rng: np.random.Generator) -> Image.Image:
    """One individual, at some size, place and angle, in some light."""
    width = int(rng.uniform(250, 340))
    animal = _draw_butterfly(pattern, rng).rotate(rng.uniform(-35, 35), Image.Resampling.BILINEAR)
    animal = animal.resize((width, width), Image.Resampling.BILINEAR)
    left, top = (int(rng.uniform(0, side - width)) for side in SIZE)

    photo = draw_ground(rng)
    shadow = animal.getchannel("A").point(lambda alpha: alpha // 3).filter(ImageFilter.BoxBlur(5))
    photo.paste("black", (left + 5, top + 8), shadow)
    photo.paste(animal, (left, top), animal)
    return ImageEnhance.Brightness(photo).enhance(rng.uniform(0.9, 1.1))


def _draw_butterfly(pattern: Pattern, rng: np.random.Generator) -> Image.Image:
    half = Image.new("RGBA", (_CANVAS, _CANVAS))
    pen = ImageDraw.Draw(half)
    spread = (rng.uniform(0.88, 1), 1)
    for outline in (pattern.wings.hind, pattern.wings.fore):
        _draw_wing(
            pen, _smooth(np.array(outline) + rng.normal(0, 0.012, (len(outline), 2))) * spread, pattern
        )

    antenna = np.array([(0.01, -0.22), (0.06, -0.42), (0.17, -0.6)])
    pen.line(_on_canvas(antenna), "#231b18", 3, joint="curve")
    _spot(pen, antenna[-1], 0.016, "#231b18")
    for y, radius in ((-0.2, 0.04), *((y, 0.056 - abs(y) / 13) for y in np.arange(-0.11, 0.4, 0.02))):
        _spot(pen, (0, y), radius, "#35291f")
    return Image.alpha_composite(half, half.transpose(Image.Transpose.FLIP_LEFT_RIGHT))


def _draw_wing(pen: ImageDraw.ImageDraw, outline: Points, pattern: Pattern) -> None:
    """Every marking is the outline again, shrunk towards the body."""
    layers = [(1.0, pattern.edge), (0.84 if pattern.dots else 0.93, pattern.colour)]
    for start, end, colour in pattern.bands:
        layers += [(end, colour), (start, pattern.colour)]
    for reach, colour in layers:
        pen.polygon(_on_canvas(outline * reach), colour)
    pen.line(_on_canvas(np.vstack([outline, outline[:1]])), pattern.edge, 4)

    margin = _evenly(outline[np.hypot(*outline.T) > 0.62 * np.hypot(*outline.T).max()], 8)
    for point in margin:
        if pattern.veins:
            pen.line(_on_canvas([(0, 0), point * 0.97]), pattern.edge, 3)
        if pattern.dots:
            _spot(pen, point * 0.91, 0.02, pattern.dots)
    for ring, colour in enumerate(pattern.eyes):
        _spot(pen, margin[4] * 0.66, 0.125 * (1 - ring / len(pattern.eyes)), colour)


def _smooth(corners: ArrayLike) -> Points:
    """Round a polygon by cutting its corners (Chaikin). A corner that is given twice stays sharp."""
    points = np.array(corners, float)
    for _ in range(3):
        following = np.roll(points, -1, axis=0)
        points = np.hstack([0.75 * points + 0.25 * following, 0.25 * points + 0.75 * following]).reshape(
            -1, 2
        )
    return points


def _evenly(line: Points, count: int) -> Points:
    along = np.r_[0, np.hypot(*np.diff(line, axis=0).T).cumsum()]
    return line[np.searchsorted(along, np.linspace(0.2, 0.9, count) * along[-1])]


def _turn(angle: float) -> Points:
    return np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])


def _spot(pen: ImageDraw.ImageDraw, centre: ArrayLike, radius: float, colour: str) -> None:
    pen.ellipse(_on_canvas(np.array(centre) + np.array([[-radius], [radius]])), colour)


def _on_canvas(points: ArrayLike) -> list[float]:
    return ((np.array(points) * 0.43 + 0.5) * _CANVAS).ravel().tolist()
