"""The one runner: plan a paper's runs, train each once, score its tables and write them up."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from holotype.errors import InputError
from holotype.experiments.design import Column, Control, Paper, Row, Run, Table
from holotype.experiments.findings import Findings, fill, without_lacking
from holotype.experiments.material import Material, Sources, open_material
from holotype.experiments.outcome import Outcome
from holotype.experiments.plan import Need, Plan, Share
from holotype.experiments.report import write_findings
from holotype.experiments.request import check_request, chosen_tables, find_paper, recipe_of
from holotype.experiments.scoring import Examiner, Percentages
from holotype.features.cache import FeatureCache
from holotype.files import AnyPath, path_exists
from holotype.methods.few_shot import EpisodeOptions
from holotype.methods.lookup import find_method
from holotype.networks.hardware import choose_device
from holotype.progress import Progress, silent
from holotype.training.curves import read_curves
from holotype.training.loop import DivergenceError
from holotype.training.pace import measure_pace
from holotype.training.record import CURVES, RECORD, Record
from holotype.training.train import train


@dataclass(frozen=True, slots=True)
class Estimate:
    runs: int
    """That are still to be trained."""
    minutes: float
    """That they will take."""
    full_minutes: float
    """That all the runs would take at the paper's length."""


class Reproduction:
    """Making one reads the photos and times a few steps of each run. Nothing is trained until `run`.

    Without `minutes`, every run has the paper's full length. `only` names tables. `options` change every
    run that has them. The same arguments go on with what `output` already holds.
    """

    def __init__(
        self,
        paper: str | Paper,
        data: AnyPath,
        output: AnyPath,
        *,
        minutes: float | None = None,
        only: str | Sequence[str] = (),
        unseen: AnyPath | None = None,
        boxes: AnyPath | None = None,
        pretraining: AnyPath | None = None,
        options: Mapping[str, object] | None = None,
        seed: int = 0,
        device: str = "auto",
        progress: Progress = silent,
    ) -> None:
        self._paper = find_paper(paper) if isinstance(paper, str) else paper
        self._output, self._device, self._progress = Path(output), choose_device(device), progress
        sources = Sources(
            Path(data), *(Path(each) if each else None for each in (unseen, boxes, pretraining))
        )
        changes = {name.replace("-", "_"): str(value) for name, value in (options or {}).items()}
        asked = Plan(self._paper.title, minutes, seed, changes)
        only = [only] if isinstance(only, str) else only
        check_request(self._paper, sources, only, asked)
        self._plan = asked.continued_in(self._output)

        self._cache = FeatureCache()
        self._material: Material = open_material(self._paper, sources, self._cache, progress)
        self._tables = [self._fitted(each) for each in chosen_tables(self._paper, self._material.given, only)]
        trained = (model for _, model in self._cells() if isinstance(model, Run))
        self._runs = {each.name: each for run in trained for each in run.lineage()}
        self._complete_plan()

    @property
    def estimate(self) -> Estimate:
        shares = {name: self._plan.shares[name] for name in self._runs}
        left = [each.planned_minutes for name, each in shares.items() if not self._finished(name)]
        full = sum(each.need.minutes for each in shares.values())
        return Estimate(sum(minutes > 0 for minutes in left), sum(left), full)

    def run(self) -> Findings:
        """Train and score what is missing, then write the tables, plots and report."""
        outcomes: dict[str, Outcome] = {}
        for run in self._runs.values():
            outcomes[run.name] = self._outcome(run, outcomes[run.start.name] if run.start else None)
        scores = self._score(outcomes)
        tables = [fill(table, notes, outcomes, scores) for table, notes in self._tables]
        notes = [*self._material.notes, *self._paper.notes]
        findings = Findings(self._paper.title, notes, tables, list(outcomes.values()))
        write_findings(findings, self._plan, self._output)
        return findings

    def _fitted(self, table: Table) -> tuple[Table, list[str]]:
        table = replace(table, rows=[*table.rows, Row("Holotype's default", self._paper.default)])
        return without_lacking(table, {column: self._material.lack(column) for column in table.columns})

    def _cells(self) -> Iterable[tuple[Column, Run | Control]]:
        """Each once, however many tables show it."""
        cells = (cell for table, _ in self._tables for cell in table.cells())
        return {(column, model.name): (column, model) for _, column, model in cells}.values()

    def _complete_plan(self) -> None:
        if self._was_begun_on_other_photos():
            raise InputError(f"{self._output} was begun on other photos. Give a new folder, or delete it.")
        new = [run for name, run in self._runs.items() if name not in self._plan.shares]
        plan = self._plan.with_runs(
            {run.name: self._need(run) for run in self._progress(new, "Timing each run's steps", len(new))}
        )
        paces = (plan.shares[model.name].need.pace for _, model in self._cells() if isinstance(model, Run))
        self._plan = plan.with_scoring(sum(pace.shot for pace in paces))
        self._output.mkdir(parents=True, exist_ok=True)
        self._plan.write(self._output)

    def _was_begun_on_other_photos(self) -> bool:
        stored = {name: share.need.photos for name, share in self._plan.shares.items()}
        if stored and self._material.data.hash not in stored.values():
            return True
        again = (run for name, run in self._runs.items() if name in stored)
        return any(stored[run.name] != self._material.course_of(run).hash for run in again)

    def _need(self, run: Run) -> Need:
        recipe, course = recipe_of(run, self._plan.options), self._material.course_of(run)
        pace = measure_pace(find_method(run.method), recipe, course.parts, self._device)
        is_episodic = isinstance(recipe, EpisodeOptions)
        epoch_steps = 0 if is_episodic else math.ceil(len(course.parts.training) / recipe.batch)
        return Need(pace, recipe.full_steps, epoch_steps, run.fewest_epochs, course.hash)

    def _outcome(self, run: Run, start: Outcome | None) -> Outcome:
        share, folder = self._plan.shares[run.name], self._folder(run)
        if share.minutes == 0:
            problem = f"only timed, as its share is under {run.fewest_epochs} epochs."
            return Outcome(run, share, problem=problem)
        if start and not start.record:
            problem = f"not trained, as it starts from {start.run.name}, which was not."
            return Outcome(run, share, problem=problem)
        if not self._finished(run.name):
            try:
                self._train(run, share)
            except DivergenceError as error:
                return Outcome(run, share, problem=str(error))
        record = Record.read(folder)
        points = [each for each in read_curves(folder / CURVES) if each.stage == record.stages[-1].name]
        return Outcome(run, share, record, points, start=start)

    def _train(self, run: Run, share: Share) -> None:
        recipe, course = recipe_of(run, self._plan.options), self._material.course_of(run)
        options = recipe.model_dump()
        if isinstance(recipe, EpisodeOptions):
            affordable = share.validation_episodes(recipe.validation_episodes, recipe.shot)
            options["validation_episodes"] = affordable
        train(
            run.method,
            course.examples,
            self._folder(run),
            minutes=share.minutes,
            seed=self._plan.seed,
            preset=run.preset,
            options=options,
            split=course.parts.split,
            start=self._folder(run.start) if run.start else None,
            device=str(self._device),
            progress=lambda items, label, total: self._progress(items, f"{run.name}: {label}", total),
        )

    def _score(self, outcomes: Mapping[str, Outcome]) -> dict[tuple[str, Column], Percentages]:
        models, columns = {}, defaultdict(list)
        for column, model in self._cells():
            if isinstance(model, Control) or outcomes[model.name].record:
                models[model.name] = model
                columns[model.name].append(column)
        scores, plan = {}, self._plan
        for name, model in models.items():
            examiner = Examiner(
                model, self._folder(model), self._material, plan.seed, self._cache, self._progress
            )
            for column in columns[name]:
                episodes = plan.episodes(self._paper.episodes, column.shot)
                scores[name, column] = examiner.scores(column, episodes)
        return scores

    def _folder(self, model: Run | Control) -> Path:
        return self._output / "runs" / model.name

    def _finished(self, name: str) -> bool:
        folder = self._folder(self._runs[name])
        return path_exists(folder / RECORD) and bool(Record.read(folder).stages)
