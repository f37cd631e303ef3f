"""A paper's tables filled in with our figures, and its claims judged by them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from holotype.experiments.claims import Figure, Finding, Measure, Reading, Verdict, judge
from holotype.experiments.design import Column, Control, Row, Run, Table
from holotype.experiments.outcome import Outcome
from holotype.experiments.scoring import Percentages
from holotype.plurals import listed


@dataclass(frozen=True, slots=True)
class Filled:
    table: Table
    """With only the columns that could be scored: none, if it was skipped."""
    readings: Mapping[Figure, Reading]
    outcomes: Mapping[tuple[str, str], Outcome]
    """By row and column. A control has none."""
    findings: Sequence[Finding]
    notes: Sequence[str]

    @property
    def skipped(self) -> bool:
        return not self.table.columns

    def trials(self, column: Column) -> int:
        """How many episodes, or independent photos, the column was scored on."""
        own = (
            each for at, each in self.readings.items() if at.column == column.label and at.measure.is_score
        )
        return max((len(each.samples) for each in own), default=0)

    def runs_of(self, row: Row) -> list[Outcome]:
        """One, or one for each shot. A control has none."""
        own = (each for (label, _), each in self.outcomes.items() if label == row.label)
        return list({each.run.name: each for each in own}.values())


@dataclass(frozen=True, slots=True)
class Findings:
    title: str
    notes: Sequence[str]
    tables: Sequence[Filled]
    outcomes: Sequence[Outcome]


def without_lacking(table: Table, lacks: Mapping[Column, str | None]) -> tuple[Table, list[str]]:
    """Drop the columns that cannot be scored, and say why. Without its first column, a table is skipped."""
    if reason := lacks[table.columns[0]]:
        return replace(table, columns=()), [f"This table was skipped, as {reason}."]
    notes = []
    for reason in dict.fromkeys(filter(None, map(lacks.get, table.columns))):
        labels = ", ".join(column.label for column in table.columns if lacks[column] == reason)
        notes.append(f"Skipped, as {reason}: {labels}.")
    return replace(table, columns=[each for each in table.columns if not lacks[each]]), notes


def fill(
    table: Table,
    notes: Sequence[str],
    outcomes: Mapping[str, Outcome],
    scores: Mapping[tuple[str, Column], Percentages],
) -> Filled:
    """`scores` are by the model's name and the column."""
    readings: dict[Figure, Reading] = {}
    own: dict[tuple[str, str], Outcome] = {}
    for row, column, model in table.cells():
        outcome = outcomes[model.name] if isinstance(model, Run) else None
        if outcome:
            own[row.label, column.label] = outcome
        found = _scored(model, outcome, scores.get((model.name, column), {}))
        found |= _trained(outcome, next(iter(own.values()))) if outcome else {}
        readings |= {
            Figure(row.label, column.label, each): found[each] for each in table.measures if each in found
        }

    problems = {row: each.problem for (row, _), each in own.items() if each.problem}
    if untrained := dict.fromkeys(each.run.name for each in own.values() if each.kept_step == 0):
        notes = [*notes, f"Scored with their first weights, which validated best: {listed(untrained)}."]
    notes = [*filter(None, [table.note]), *notes, *(f"{row}: {text}" for row, text in problems.items())]
    if table.columns:
        findings = [judge(claim, readings) for claim in table.claims]
    else:
        findings = [
            Finding(claim.text, Verdict.UNDECIDED, "The table was skipped.") for claim in table.claims
        ]
    return Filled(table, readings, own, findings, notes)


def _scored(model: Run | Control, outcome: Outcome | None, scores: Percentages) -> dict[Measure, Reading]:
    return {
        measure: Reading(samples, model.name, outcome.room(samples.mean()) if outcome else 0)
        for measure, samples in scores.items()
    }


def _trained(outcome: Outcome, first: Outcome) -> dict[Measure, Reading]:
    found = {Measure.LOSS: outcome.final_loss()} if outcome.record else {}
    if outcome.share.need.epoch_steps:
        epoch = found[Measure.EPOCH] = outcome.epoch_seconds()
        found[Measure.TIME] = replace(epoch, samples=100 * epoch.samples / first.epoch_seconds().value)
    return found
