"""A reproduction's results as CSV files, pictures and one web page that needs no other file."""

import platform
from base64 import b64encode
from collections import Counter
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path

from holotype.experiments.claims import Figure, Verdict
from holotype.experiments.findings import Filled, Findings
from holotype.experiments.plan import Plan
from holotype.experiments.plots import plot_table
from holotype.files import replacing
from holotype.pages import write_page
from holotype.parallel import workers
from holotype.photos.tables import Cell, write_table
from holotype.plurals import duration

REPORT = "report.html"

_FIGURE_COLUMNS = "row", "column", "measure", "ours", "ci95", "samples", "paper", "run", "training_fraction"
_CLAIM_COLUMNS = "table", "claim", "verdict", "evidence"
_RUN_COLUMNS = (
    "run",
    "method",
    "steps",
    "kept_step",
    "paper_steps",
    "training_fraction",
    "minutes",
    "full_minutes",
    "problem",
)


def write_findings(findings: Findings, plan: Plan, folder: Path) -> None:
    pictures = {}
    for filled in (each for each in findings.tables if not each.skipped):
        key, picture = filled.table.key, plot_table(filled)
        write_table(folder / f"{key}.csv", _FIGURE_COLUMNS, _figure_rows(filled))
        with replacing(folder / f"{key}.png") as draft:
            draft.write_bytes(picture)
        pictures[key] = b64encode(picture).decode()
    write_table(folder / "runs.csv", _RUN_COLUMNS, _run_rows(findings))
    write_table(folder / "claims.csv", _CLAIM_COLUMNS, _claim_rows(findings))

    write_page(
        folder / REPORT,
        files(__package__) / REPORT,
        filters={"duration": duration, "percent": _percent},
        findings=findings,
        plan=plan,
        pictures=pictures,
        tally=tally(findings),
        machine=f"{platform.system()} on {platform.machine()}, with {workers()} of its cores",
        Figure=Figure,
    )


def tally(findings: Findings) -> dict[Verdict, int]:
    counts = Counter(each.verdict for filled in findings.tables for each in filled.findings)
    return {verdict: counts[verdict] for verdict in Verdict}


def _percent(fraction: float) -> str:
    return f"{fraction:.0%}" if fraction >= 0.1 else f"{100 * fraction:.2g}%"


def _figure_rows(filled: Filled) -> Iterator[list[Cell]]:
    for row, column, model in filled.table.cells():
        outcome = filled.outcomes.get((row.label, column.label))
        fraction = round(outcome.fraction, 6) if outcome else None
        for measure in filled.table.measures:
            ours: list[Cell] = [None] * 3
            if reading := filled.readings.get(Figure(row.label, column.label, measure)):
                ours = [round(reading.value, 4), round(reading.ci95, 4), len(reading.samples)]
            published = row.published.get((column.label, measure))
            paper = round(published, 4) if published else None
            yield [row.label, column.label, measure, *ours, paper, model.name, fraction]


def _claim_rows(findings: Findings) -> Iterator[list[Cell]]:
    for filled in findings.tables:
        for each in filled.findings:
            yield [filled.table.key, each.claim, each.verdict, each.evidence]


def _run_rows(findings: Findings) -> Iterator[list[Cell]]:
    for each in findings.outcomes:
        need = each.share.need
        numbers = round(each.fraction, 6), round(each.minutes, 2), round(need.minutes, 1)
        steps = each.steps, each.kept_step, need.full_steps
        yield [each.run.name, each.run.method, *steps, *numbers, each.problem]
