"""From what a user asks for to a paper's tables and recipes. A wrong call is refused before any work."""

from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import Any

from holotype.errors import InputError
from holotype.experiments import PAPERS
from holotype.experiments.design import Given, Paper, Photos, Run, Table
from holotype.experiments.material import Sources
from holotype.experiments.plan import Plan
from holotype.files import path_exists
from holotype.methods.lookup import find_method
from holotype.plurals import did_you_mean
from holotype.training.options import check_minutes_and_seed, resolve_options

_SET_BY_THE_TABLES = "way", "shot"


def find_paper(name: str) -> Paper:
    if name not in PAPERS:
        raise InputError(f"There is no paper {name!r}. Choose from: {', '.join(PAPERS)}.")
    return import_module(f"holotype.experiments.papers.{PAPERS[name]}").PAPER


def chosen_tables(paper: Paper, given: Given, only: Sequence[str]) -> list[Table]:
    """A name matches whatever its case and spaces."""
    tables = {table.key: table for table in paper.tables(given)}
    keys = {"".join(name.lower().split()) for name in only}
    if unknown := sorted(keys - tables.keys()):
        raise InputError(f"This paper has no table {unknown[0]!r}. Choose from: {', '.join(tables)}.")
    return [table for key, table in tables.items() if key in keys or not keys]


def recipe_of(run: Run, changes: Mapping[str, str]) -> Any:
    """The run's options, with those of the user's `changes` that its method has."""
    method = find_method(run.method)
    own = {name: value for name, value in changes.items() if name in method.Options.model_fields}
    return resolve_options(run.method, method, run.preset, {**run.options, **own})


def check_request(paper: Paper, sources: Sources, only: Sequence[str], plan: Plan) -> None:
    check_minutes_and_seed(plan.minutes, plan.seed)
    chosen_tables(paper, Given(), only)

    cells = [cell for table in paper.tables(Given(pretraining=True)) for cell in table.cells()]
    runs = [run for _, _, model in cells if isinstance(model, Run) for run in model.lineage()]
    scored = {column.photos for _, column, _ in cells}
    for option, source, is_used in (
        ("--unseen", sources.unseen, scored != {Photos.TEST}),
        ("--boxes", sources.boxes, Photos.CROPPED in scored),
        ("--pretraining", sources.pretraining, any(run.pretraining for run in runs)),
    ):
        if source and not is_used:
            raise InputError(f"None of this paper's experiments uses {option}. Leave it out.")
        if source and not path_exists(source):
            raise InputError(f"There is no file or folder {source}.")
    _check_changes(plan.options, runs)


def _check_changes(changes: Mapping[str, str], runs: Sequence[Run]) -> None:
    known = {name for run in runs for name in find_method(run.method).Options.model_fields}
    for name in changes:
        if name not in known:
            hint = did_you_mean(name, known)
            raise InputError(f"None of this paper's methods has an option {name!r}. {hint}".strip())
        if name in _SET_BY_THE_TABLES or _tells_rows_apart(name, runs):
            raise InputError(f"The paper's experiments vary {name}, so it cannot be set for all of them.")
    for run in runs:
        recipe_of(run, changes)


def _tells_rows_apart(option: str, runs: Sequence[Run]) -> bool:
    values = {(run.method, run.options.get(option)) for run in runs}
    return len(values) > len({run.method for run in runs})
