"""Opening the photos of a labelled collection, whether they are references or a method's data."""

import logging
from collections.abc import Callable, Iterator, Sequence

from holotype.errors import InputError, PhotoError
from holotype.features.cache import FeatureCache
from holotype.features.specimen import Specimen
from holotype.parallel import in_threads
from holotype.photos.labelled import LabelledPhoto
from holotype.progress import Progress

log = logging.getLogger(__name__)


def describe_readable[R](
    photos: Sequence[LabelledPhoto],
    describe: Callable[[LabelledPhoto, Specimen], R],
    cache: FeatureCache | None,
    progress: Progress,
    label: str,
) -> Iterator[R]:
    """In order. An unreadable photo is left out with a warning, and one under two species is refused."""

    def attempt(photo: LabelledPhoto) -> tuple[str, R] | PhotoError:
        specimen = Specimen(photo.path, cache)
        try:
            return specimen.digest, describe(photo, specimen)
        except PhotoError as error:
            return error

    first_seen: dict[str, LabelledPhoto] = {}
    outcomes = progress(in_threads(attempt, photos), label, len(photos))
    for photo, outcome in zip(photos, outcomes, strict=True):
        if isinstance(outcome, PhotoError):
            log.warning("%s is left out. %s", photo.path, outcome)
            continue
        digest, description = outcome
        first = first_seen.setdefault(digest, photo)
        if first.species != photo.species:
            raise InputError(
                f"{first.path} ({first.species}) and {photo.path} ({photo.species}) are the same photo. "
                "Remove the one whose species is wrong."
            )
        yield description
