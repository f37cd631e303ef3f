"""The default model: frozen features, prototypes under a learned metric, and a cheap-to-costly cascade."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from holotype.features.encoders import Sighting
from holotype.features.specimen import Specimen, encode_missing
from holotype.identifier.blocks import (
    PATTERN,
    Block,
    VectorEncoder,
    deep_blocks,
    outside_block,
    pattern_block,
)
from holotype.identifier.folds import HeldOut, cross_validate
from holotype.identifier.plan import Kind, Plan, choose_plan, mixed, plan_with
from holotype.identifier.prototypes import Prototypes
from holotype.identifier.rows import Rows, in_parts, rows_by_label
from holotype.identifier.samples import Samples, find_bursts
from holotype.identifier.verdict import Verdict, verdicts_of
from holotype.parallel import computed_once, single_blas_thread
from holotype.progress import Progress, silent
from holotype.vectors import Floats

_HEAD_VERSION = 1
"""Raise it when the head, the plan or the calibration changes, so that nothing stale is reused."""
_MOST_TESTED = 2000
_SETTLED = 0.95
"""A photo this sure of its species, strangers counted in, is not shown to the next stage."""


@dataclass(frozen=True)
class DefaultModel:
    """A `Model`."""

    sighting: Sighting = field(default_factory=Sighting)
    backbone: VectorEncoder | None = None
    """A network to use in place of the costlier ones that come with Holotype."""
    pattern_only: bool = False

    @property
    def recipe(self) -> str:
        """Names everything but the references that a plan and its answers depend on."""
        blocks = replace(self, pattern_only=False).blocks(Kind.OTHER).values()
        return " ".join([f"head-{_HEAD_VERSION}", *(block.encoder.key for block in blocks)])

    def fit(self, support: Sequence[Specimen], labels: NDArray[np.intp]) -> Cascade:
        return self.choose(self.samples(support, labels))

    def samples(
        self,
        specimens: Sequence[Specimen],
        labels: Rows,
        groups: Sequence[str | None] | None = None,
    ) -> Samples:
        encode_missing(specimens, self.sighting)
        with single_blas_thread():
            bursts = find_bursts(specimens, labels, self.sighting, groups)
        return Samples(specimens, labels, bursts, self.sighting)

    def choose(self, samples: Samples, progress: Progress = silent) -> Cascade:
        kind = Kind.of(np.array([self.sighting.kinds(specimen) for specimen in samples.chosen]))
        pattern, *others = self.blocks(kind).values()

        def held_out(block: Block) -> HeldOut:
            return validate(block, samples, progress)

        if self.backbone:
            return Cascade(self, samples, plan_with(kind, pattern, others[0], held_out))
        return Cascade(self, samples, choose_plan(kind, pattern, others, held_out))

    def recalibrate(self, samples: Samples, plan: Plan) -> Cascade:
        """Keep the features of `plan`, which photos already have in the cache, and fit the rest anew."""
        blocks = self.blocks(plan.kind)
        held = {name: validate(blocks[name], samples) for name in plan.block_names}
        return Cascade(self, samples, Plan.fit(plan.kind, [stage.blend for stage in plan.stages], held))

    def blocks(self, kind: Kind) -> dict[str, Block]:
        blocks = [pattern_block(self.sighting, kind is Kind.BUTTERFLIES)]
        if self.backbone:
            blocks.append(outside_block(self.backbone))
        elif not self.pattern_only:
            blocks += deep_blocks(self.sighting)
        return {block.name: block for block in blocks}


def validate(
    block: Block, samples: Samples, progress: Progress = silent, most: int | None = _MOST_TESTED
) -> HeldOut:
    """Cross-validate one block."""
    vectors, labels = block.vectors(samples.chosen, progress), samples.labels

    def score(train: Rows, test: Rows) -> Floats:
        head = Prototypes.fit(vectors, [train[rows] for rows in rows_by_label(labels[train])], block.usual)
        return np.concatenate([head(vectors[rows]) for rows in in_parts(test)])

    return cross_validate(score, samples.labels, samples.bursts, most)


@dataclass(frozen=True, eq=False)
class Cascade:
    """The fitted default model, and a `Scorer`."""

    model: DefaultModel
    samples: Samples
    plan: Plan

    def __call__(self, queries: Sequence[Specimen]) -> NDArray[np.float64]:
        return np.log(np.array([verdict.probabilities for verdict in self.verdicts(queries)]) + 1e-300)

    def __getstate__(self) -> dict[str, object]:
        """A cluster's worker gets what was learned, and not the references that it was learned from."""
        return {name: getattr(self, name) for name in ("model", "plan", "blocks", "_prototypes")}

    @cached_property
    def blocks(self) -> dict[str, Block]:
        every = self.model.blocks(self.plan.kind)
        return {name: every[name] for name in [PATTERN, *self.plan.block_names]}

    @property
    def leading_block(self) -> Block:
        """The weightiest of the features that every photo gets."""
        blend = self.plan.stages[0].blend
        return self.blocks[max(blend, key=blend.__getitem__)]

    @property
    def accuracy(self) -> float | None:
        return self.plan.accuracy

    def verdicts(self, specimens: Sequence[Specimen]) -> list[Verdict]:
        verdicts: dict[int, Verdict] = {}
        doubtful = np.arange(len(specimens))
        scores: dict[str, Floats] = {}
        for stage in self.plan.stages:
            if len(doubtful) == 0:
                break
            for name in stage.blend.keys() - scores.keys():
                scores[name] = self.scores(name, [specimens[index] for index in doubtful.tolist()])
            found = verdicts_of(mixed(stage.blend, scores), stage.sharpness, stage.familiarity)
            verdicts.update(zip(doubtful.tolist(), found, strict=True))
            goes_on = np.array([each.probabilities.max() * each.familiarity < _SETTLED for each in found])
            doubtful, scores = doubtful[goes_on], {name: each[goes_on] for name, each in scores.items()}
        return list(verdicts.values())

    def scores(self, block: str, specimens: Sequence[Specimen]) -> Floats:
        """(specimens, species)."""
        return self._prototypes[block](self.blocks[block].vectors(specimens))

    def embed(self, specimens: Sequence[Specimen]) -> Floats:
        """Unit vectors under the learned metric, from the features that every photo gets."""
        return np.hstack(
            [
                weight**0.5 * self._prototypes[name].metric(self.blocks[name].vectors(specimens))
                for name, weight in self.plan.stages[0].blend.items()
            ]
        )

    @computed_once
    def _prototypes(self) -> dict[str, Prototypes]:
        chosen, members = self.samples.chosen, rows_by_label(self.samples.labels)
        blocks = [self.blocks[name] for name in self.plan.block_names]
        with single_blas_thread():
            return {each.name: Prototypes.fit(each.vectors(chosen), members, each.usual) for each in blocks}
