"""How a budget is shared among runs. The plan is stored, so that the same call goes on with the same one."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from holotype.errors import InputError
from holotype.files import check_own_folder
from holotype.training.documents import reading_document, write_document
from holotype.training.pace import Pace

PLAN = "plan.json"

_SCORING_SHARE = 1 / 3
"""Scoring may take this much time on top of the training's."""
_FEWEST_EPISODES = 20
_VALIDATION_SHARE = 0.025
"""Of a run's time, for each validation."""
_FEWEST_VALIDATION_EPISODES = 5


@dataclass(frozen=True, slots=True)
class Need:
    """What one run would take."""

    pace: Pace
    full_steps: int
    epoch_steps: int
    """Of a classifier. A few-shot method has 0."""
    fewest_epochs: int
    photos: str
    """A hash of those that it learns from."""

    @property
    def minutes(self) -> float:
        return self.pace.step * self.full_steps / 60

    @property
    def fewest_minutes(self) -> float:
        """With less, it is not worth training."""
        return min(self.pace.step * self.epoch_steps * self.fewest_epochs / 60, self.minutes)


@dataclass(frozen=True, slots=True)
class Share:
    need: Need
    minutes: float | None
    """None for the paper's full length, and 0 for a network that is only timed."""

    @property
    def planned_minutes(self) -> float:
        return self.need.minutes if self.minutes is None else self.minutes

    def validation_episodes(self, usual: int, shot: int) -> int:
        affordable = int(60 * _VALIDATION_SHARE * self.planned_minutes / (self.need.pace.shot * shot))
        return min(usual, max(affordable, _FEWEST_VALIDATION_EPISODES))


@dataclass(frozen=True, slots=True)
class Plan:
    paper: str
    minutes: float | None
    seed: int
    options: Mapping[str, str]
    shares: Mapping[str, Share] = field(default_factory=dict)
    """By the run's name."""
    scored_shots: int | None = None
    """Episodes times shots, for each cell, if the minutes limit them."""

    def with_runs(self, needs: Mapping[str, Need]) -> Plan:
        """New runs share the minutes. None gets more than an earlier one, so that rows stay comparable."""
        if self.minutes is None:
            return replace(self, shares={**self.shares, **{name: Share(needs[name], None) for name in needs}})
        most = min((share.minutes for share in self.shares.values() if share.minutes), default=math.inf)
        return replace(self, shares={**self.shares, **share_out(self.minutes, needs, most)})

    def with_scoring(self, seconds_a_shot: float) -> Plan:
        """`seconds_a_shot` is what a 1-shot episode in every cell would cost."""
        if self.scored_shots is not None or self.minutes is None or not seconds_a_shot:
            return self
        return replace(self, scored_shots=int(60 * _SCORING_SHARE * self.minutes / seconds_a_shot))

    def episodes(self, wanted: int, shot: int) -> int:
        if self.scored_shots is None or not wanted:
            return wanted
        return min(wanted, max(self.scored_shots // shot, _FEWEST_EPISODES))

    def write(self, folder: Path) -> None:
        write_document(folder / PLAN, asdict(self))

    def continued_in(self, folder: Path) -> Plan:
        """The plan that `folder` holds, which must be for the same call, or else this one."""
        check_own_folder(folder, PLAN, "the results")
        if not any(folder.glob("runs/*/*.safetensors")):
            return self  # Nothing has been trained, so nothing is lost.
        with reading_document(folder / PLAN, "the plan of a reproduction") as fields:
            shares = {name: _share_from(**share) for name, share in fields["shares"].items()}
            stored = Plan(**{**fields, "shares": shares})
        if replace(stored, shares={}, scored_shots=None) != self:
            raise InputError(
                f"{folder} holds another reproduction: {stored._call()}. Give a new folder, or delete it."
            )
        return stored

    def _call(self) -> str:
        budget = f"--minutes {self.minutes:g}" if self.minutes else "at full length"
        changes = (f"--set {name}={value}" for name, value in self.options.items())
        return " ".join([self.paper, budget, f"--seed {self.seed}", *changes])


def share_out(minutes: float, needs: Mapping[str, Need], most: float = math.inf) -> dict[str, Share]:
    """Equal minutes for each run. One whose full length is shorter leaves the rest to the others.

    Those for which that is too little are only timed, the slowest first.
    """
    trained = sorted(needs, key=lambda name: needs[name].fewest_minutes)
    while True:
        level = min(_level(minutes, [needs[name].minutes for name in trained]), most)
        if not trained or needs[trained[-1]].fewest_minutes <= level:
            break
        trained.pop()
    shares = {name: Share(need, 0) for name, need in needs.items()}
    for name in trained:
        shares[name] = Share(needs[name], None if needs[name].minutes <= level else level)
    return shares


def _level(minutes: float, lengths: Sequence[float]) -> float:
    """The limit under which `lengths` add up to `minutes`."""
    for done, length in enumerate(sorted(lengths)):
        if length > (level := minutes / (len(lengths) - done)):
            return level
        minutes -= length
    return math.inf


def _share_from(need: dict[str, Any], minutes: float | None) -> Share:
    pace = need.pop("pace")
    return Share(Need(Pace(tuple(pace["steps"]), pace["shot"]), **need), minutes)
