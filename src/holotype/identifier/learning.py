"""From references to a fitted cascade, without repeating what the cache or a stored file already knows."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict

import numpy as np

from holotype.features.cache import FeatureCache
from holotype.identifier.default import Cascade, DefaultModel
from holotype.identifier.plan import Plan
from holotype.identifier.references import Reference
from holotype.identifier.rows import Rows
from holotype.identifier.samples import Samples
from holotype.progress import Progress


def species_of(references: Sequence[Reference]) -> tuple[str, ...]:
    return tuple(sorted({each.species for each in references}))


def samples_of(references: Sequence[Reference], model: DefaultModel, bursts: Sequence[int] | None) -> Samples:
    numbers = {name: number for number, name in enumerate(species_of(references))}
    labels: Rows = np.array([numbers[each.species] for each in references])
    specimens = [each.specimen for each in references]
    if bursts is None:
        return model.samples(specimens, labels, [each.group for each in references])
    return Samples(specimens, labels, np.array(bursts), model.sighting)


def learn_cascade(
    references: Sequence[Reference],
    model: DefaultModel,
    cache: FeatureCache | None,
    progress: Progress,
    bursts: Sequence[int] | None = None,
) -> Cascade:
    key = digest_of(
        model.recipe, model.pattern_only, bursts, [(r.digest, r.species, r.group) for r in references]
    )
    if cache and (remembered := cache.text(key)):
        bursts, plan = json.loads(remembered)
        return Cascade(model, samples_of(references, model, bursts), Plan.from_json(plan))
    cascade = model.choose(samples_of(references, model, bursts), progress)
    if cache:
        cache.keep_text(key, json.dumps([cascade.samples.every_burst.tolist(), asdict(cascade.plan)]))
    return cascade


def digest_of(*values: object) -> str:
    return hashlib.sha256(json.dumps(values).encode()).hexdigest()
