"""Finding the main animal: look at the whole photo, then closer if the animal may be small."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from holotype.features.foreground import blurred, extent, patch_around, peak, resized, stretched
from holotype.features.look import Look, look_at, survey
from holotype.features.specimen import Specimen
from holotype.photos.box import Box
from holotype.vectors import Floats

_SPOT_EDGE = 0.45  # of the spot's own height
_SMALL = 0.09  # of the window's area
_SWING = 0.3  # a change in the probability of an animal that is more than noise
_SURE = 0.7  # ImageNet's probability of one kind of animal that ends the search
_DETAILED = 280  # pixels; a smaller window shows ResNet nearly all that there is
_SURVEY_SIDE = 448


def find_animal(specimen: Specimen) -> Look:
    """The look that shows the main animal best, or the one in the specimen's region."""
    frame = specimen.frame
    if region := specimen.region:
        # The margin frames it like the references, whose animals do not touch the photo's edge.
        return replace(look_at(specimen, region.with_margin(0.25, frame), amid_clutter=True), box=region)
    whole = look_at(specimen, frame)
    if whole.is_close_up or _side(frame) <= _DETAILED:
        return whole
    return _tightened(specimen, _best_spot(specimen, whole) or whole)


def _tightened(specimen: Specimen, look: Look) -> Look:
    """A look at just the box, if that is much closer and still shows the animal."""
    tighter = look.box.with_margin(0.25, specimen.frame)
    if tighter.area > 0.6 * look.window.area or _side(look.window) <= _DETAILED:
        return look
    closest = look_at(specimen, tighter, amid_clutter=True)
    still_shows = (
        closest.animal > look.animal - _SWING and closest.likeliest_animal > look.likeliest_animal / 3
    )
    return closest if still_shows else look


def _best_spot(specimen: Specimen, whole: Look) -> Look | None:
    """A closer look at a spot, if one turns out to be a whole organism and not a part of a larger one."""
    frame = whole.window
    best = None
    if spot := next(_spots(frame, whole.local, whole.activity), None):
        look = look_at(specimen, spot.with_margin(0.7, frame), amid_clutter=True)
        gain = look.animal - whole.animal
        # ImageNet knows few plants and no pinned specimens. One of those must be all there is to see.
        is_subject = look.animal > 0.8 or whole.has_only(look.window)
        if gain > _SWING or (gain > -_SWING and is_subject and not look.spills_over(frame)):
            best = look
    if whole.animal > 0.95 or _side(frame) < 2 * _SURVEY_SIDE or (best and best.likeliest_animal > _SURE):
        return best

    # Nothing is surely an animal yet, and the photo has detail to spare. Only an animal can win now, so
    # that a plant is not dropped for a speck on it.
    _, local, activity = survey(specimen.pixels(_SURVEY_SIDE), _SURVEY_SIDE, specimen.device)
    for spot in islice(_spots(frame, local, activity), 4):
        look = look_at(specimen, spot.with_margin(0.5, frame), amid_clutter=True)
        if whole.animal < look.animal < 0.5:
            look = _tightened(specimen, look)
        is_animal = look.animal > 0.5 and look.likeliest_animal > 0.3
        amid_no_life = look.animal > max(5 * whole.animal, 0.25) and look.likeliest_animal > 0.1
        if (is_animal or amid_no_life) and look.likeliest_animal > (best or whole).likeliest_animal:
            best = look
            if look.likeliest_animal > _SURE:
                break
    return best


def _spots(window: Box, local: Floats, activity: Floats) -> Iterator[Box]:
    """Small patches that stand out. Each may be a small animal, the head of a large one, or neither."""
    striking = stretched(blurred(local.mean(axis=-1)))
    promise = striking * resized(activity, *striking.shape)
    least = 0.3 * promise.max()
    while promise.max() > least:
        start = peak(promise)
        patch = patch_around(striking > _SPOT_EDGE * striking[start], start)
        spot = window.part(extent(patch))
        if spot.area > _SMALL * window.area:
            return
        yield spot
        promise = np.where(blurred(patch.astype(np.float32)) > 0, 0, promise)


def _side(window: Box) -> int:
    return max(window.width, window.height)
