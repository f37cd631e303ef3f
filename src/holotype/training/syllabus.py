"""Whether the data can fill a few-shot method's episodes, and what is done where it falls short."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice

from holotype.methods.few_shot import EpisodeOptions
from holotype.plurals import listed
from holotype.training.collection import Example, bursts_by_species
from holotype.training.episodes import Episode, Pick, Pool, Shape, able_species, check_way, scored_episodes

log = logging.getLogger(__name__)

# Validation sees a bounded sample, so that its time and memory do not grow with the data.
_VALIDATION_SPECIES = 40
_VALIDATION_SPARE_BURSTS = 29
_VALIDATION_QUERIES = 10


@dataclass(frozen=True, slots=True)
class Syllabus:
    """Which photos a few-shot method is trained on, and the episodes that validate it."""

    pool: Pool
    shape: Shape
    validation: Sequence[Episode]

    @classmethod
    def of(
        cls, options: EpisodeOptions, training: Iterable[Example], validation: Iterable[Example]
    ) -> Syllabus:
        full = options.shot + options.queries
        fewest = 2 if options.scarce == "pad" else full
        everything = bursts_by_species(training)
        pool = able_species(everything, fewest, "training")
        check_way(pool, everything, options.way, fewest, "training", "Lower --way or --shot, or add species.")
        if padded := [f"{name} ({len(bursts)})" for name, bursts in pool.items() if len(bursts) < full]:
            log.warning("Padded to %d photos an episode with rotated copies: %s.", full, listed(padded))
        way = min(max(options.train_way or 0, options.way), len(pool))
        if way < (options.train_way or 0):
            log.warning("Training at %d ways, not %d: there are no more species.", way, options.train_way)
        return cls(pool, Shape(way, options.shot, options.queries), _validation_episodes(options, validation))

    def picks(self) -> list[Pick]:
        """All that a training episode can hold."""
        full = self.shape.shot + self.shape.queries
        return [
            Pick(example, rotated)
            for bursts in self.pool.values()
            for rotated in ((False, True) if len(bursts) < full else (False,))
            for burst in bursts
            for example in burst
        ]

    def validation_picks(self) -> list[Pick]:
        return list(dict.fromkeys(pick for each in self.validation for pick in each.support + each.queries))


def _validation_episodes(options: EpisodeOptions, examples: Iterable[Example]) -> list[Episode]:
    everything = bursts_by_species(examples)
    able = able_species(everything, options.shot + 1, "validation")
    check_way(able, everything, 2, options.shot + 1, "validation", "Lower --shot, or give a --split.")
    if len(able) < options.way:
        log.warning(
            "Validating at %d ways, not %d: there are no more validation species.", len(able), options.way
        )
    pool = {
        name: [burst[:1] for burst in bursts[: options.shot + _VALIDATION_SPARE_BURSTS]]
        for name, bursts in islice(able.items(), max(_VALIDATION_SPECIES, options.way))
    }
    shape = Shape(min(options.way, len(pool)), options.shot, _VALIDATION_QUERIES)
    return list(scored_episodes(pool, shape, options.validation_episodes, seed=0))
