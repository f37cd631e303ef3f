"""Choosing features by cross-validation, so that each taxon gets what suits it and pays for no more.

ResNet's pattern is always there. The costlier networks are tried one at a time, for as long as the last
one helped. What ImageNet takes the references for sets the prior, which is all there is to go on with
one reference a species.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

import numpy as np

from holotype.identifier.blocks import PATTERN, Block
from holotype.identifier.calibration import USUAL_CONTRAST, Familiarity, Sharpness
from holotype.identifier.folds import HeldOut
from holotype.vectors import Floats, softmax

type Blend = dict[str, float]
"""The weight of each block's scores, by name. They sum to 1."""

_PATTERN_SHARES = np.array([1, 0.75, 0.5, 0.25, 0])
_DEEP_WEIGHTS = {"dinov2-s": 0.5}  # the others weigh 1
_ENOUGH_TESTED = 20
_SOLVED = 0.02  # a mean log loss that no network could usefully lower


class Kind(StrEnum):
    BUTTERFLIES = "butterflies and moths"
    BIRDS_AND_MAMMALS = "birds and mammals"
    OTHER = "other"

    @classmethod
    def of(cls, kinds: Floats) -> Kind:
        """From ImageNet's probabilities (references, 2) of the first two kinds."""
        butterflies, vertebrates = kinds.mean(axis=0, dtype=np.float32)
        if butterflies > 0.3:
            return cls.BUTTERFLIES
        return cls.BIRDS_AND_MAMMALS if vertebrates > 0.5 else cls.OTHER


_LIKELY_PATTERN_SHARE = {Kind.BUTTERFLIES: 0.75, Kind.BIRDS_AND_MAMMALS: 0.0, Kind.OTHER: 0.3}


@dataclass(frozen=True)
class Stage:
    blend: Blend
    sharpness: Sharpness
    familiarity: Familiarity

    @classmethod
    def fit(cls, kind: Kind, blend: Blend, held: dict[str, HeldOut]) -> Stage:
        scores = blended(blend, held)
        # The networks saw many birds and mammals in training, so one photo of each tells them more.
        contrast = 1.85 if kind is Kind.BIRDS_AND_MAMMALS else USUAL_CONTRAST
        sharpness = Sharpness.fit(scores, contrast=contrast)
        return cls(blend, sharpness, Familiarity.fit(scores))


@dataclass(frozen=True)
class Plan:
    kind: Kind
    stages: tuple[Stage, ...]
    """A photo goes on to the next, costlier stage only while it is in doubt."""
    accuracy: float | None
    """Of the last stage, cross-validated."""

    @classmethod
    def fit(cls, kind: Kind, blends: Sequence[Blend], held: dict[str, HeldOut]) -> Plan:
        stages = tuple(Stage.fit(kind, blend, held) for blend in blends)
        return cls(kind, stages, blended(blends[-1], held).accuracy)

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Plan:
        stages = tuple(
            Stage(each["blend"], Sharpness(**each["sharpness"]), Familiarity(**each["familiarity"]))
            for each in stored["stages"]
        )
        return cls(Kind(stored["kind"]), stages, stored["accuracy"])

    @property
    def block_names(self) -> list[str]:
        return list(dict.fromkeys(name for stage in self.stages for name in stage.blend))


def mixed(blend: Blend, scores: dict[str, Floats]) -> Floats:
    return np.sum([weight * scores[name] for name, weight in blend.items()], axis=0)


def blended(blend: Blend, held: dict[str, HeldOut]) -> HeldOut:
    scores = mixed(blend, {name: each.scores for name, each in held.items()})
    return HeldOut(scores, held[next(iter(blend))].labels)


def choose_plan(
    kind: Kind, pattern: Block, deep: Sequence[Block], validate: Callable[[Block], HeldOut]
) -> Plan:
    held = {PATTERN: validate(pattern)}
    blends: list[Blend] = [{PATTERN: 1.0}]
    for block in deep:
        if not _worth_trying(kind, blends, held):
            break
        held[block.name] = validate(block)
        blends.append(_best_blend(held, _LIKELY_PATTERN_SHARE[kind]))
    return Plan.fit(kind, _earning_stages(blends, held), held)


def plan_with(kind: Kind, pattern: Block, outside: Block, validate: Callable[[Block], HeldOut]) -> Plan:
    """A backbone that the user asked for always runs, and has the benefit of the doubt."""
    held = {block.name: validate(block) for block in (pattern, outside)}
    return Plan.fit(kind, [_best_blend(held, likely=0.0, most=0.75)], held)


def _worth_trying(kind: Kind, blends: list[Blend], held: dict[str, HeldOut]) -> bool:
    tried = len(blends) - 1
    scores = blended(blends[-1], held)
    if not _tells(scores):
        return tried < {Kind.BUTTERFLIES: 0, Kind.OTHER: 2, Kind.BIRDS_AND_MAMMALS: 3}[kind]
    if tried == 0 and kind is Kind.BUTTERFLIES:
        return (scores.accuracy or 0) < 0.75
    if tried == 0:
        return True  # Even where the pattern tells these species apart, it knows strangers less well.
    return _loss(scores) > _SOLVED and blends[-1].get(PATTERN, 0) < 0.35


def _best_blend(held: dict[str, HeldOut], likely: float, most: float = 1) -> Blend:
    """The pattern's share is the posterior mean over candidates, which is steadier than the best one."""
    shares = _PATTERN_SHARES[most >= _PATTERN_SHARES]
    share = likely
    if _tells(held[PATTERN]):
        tested = np.minimum(held[PATTERN].weights.sum(), 200)
        losses = np.array([_loss(blended(_blend_at(each, held), held)) for each in shares])
        share = float(softmax(-tested * losses / 2 - ((shares - likely) / 0.3) ** 2 / 2) @ shares)
    return _blend_at(round(share * 20) / 20, held)


def _blend_at(share: float, held: dict[str, HeldOut]) -> Blend:
    deep = {name: _DEEP_WEIGHTS.get(name, 1.0) for name in held if name != PATTERN}
    total = sum(deep.values())
    weights = {PATTERN: share} | {name: (1 - share) * each / total for name, each in deep.items()}
    return {name: float(weight) for name, weight in weights.items() if weight > 0}


def _earning_stages(blends: list[Blend], held: dict[str, HeldOut]) -> list[Blend]:
    """The last blend that is no worse than those before it, after the cheaper ones that come close to it."""
    scores = [blended(blend, held) for blend in blends]
    if not _tells(scores[0]):
        return blends[-1:]
    losses = [_loss(each) for each in scores]
    last = max(index for index, loss in enumerate(losses) if loss <= 1.15 * min(losses) + _SOLVED)
    good = (scores[last].accuracy or 0) - 0.08
    early = [
        blends[index]
        for index in range(last)
        if (scores[index].accuracy or 0) >= good and blends[index].keys() != blends[last].keys()
    ]
    return [*early[-1:], blends[last]]


def _tells(held: HeldOut) -> bool:
    """Whether enough could be cross-validated to choose by."""
    return held.scores.shape[1] > 1 and int(held.testable.sum()) >= _ENOUGH_TESTED


def _loss(held: HeldOut) -> float:
    return float(np.average(Sharpness.fit(held).losses(held), weights=held.weights))
