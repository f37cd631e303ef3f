"""One picture for each table: its figures with their intervals, or its runs' curves."""

from io import BytesIO

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Canvas

from holotype.experiments.claims import Figure, Measure
from holotype.experiments.design import Curve
from holotype.experiments.findings import Filled

_PANEL_INCHES = 4.4, 3.2


def plot_table(filled: Filled) -> bytes:
    """As a PNG."""
    table = filled.table
    measures = [each for each in table.measures if each is not Measure.TIME]
    count = len(table.curves or measures)
    across = min(count, 2) if table.curves else count if len(table.columns) == 1 else 1
    down = -(-count // across)
    width = max(across * _PANEL_INCHES[0], 0.45 * len(table.columns)) + 2.6
    canvas = Canvas((width, down * _PANEL_INCHES[1] + 0.6), layout="constrained")
    canvas.suptitle(table.title)
    panels = canvas.subplots(down, across, squeeze=False, sharex=not table.curves).ravel()
    for panel, curve in zip(panels, table.curves, strict=False):
        _draw_curves(panel, filled, curve)
    for panel, measure in zip(panels, [] if table.curves else measures, strict=False):
        _draw_figures(panel, filled, measure)
    for panel in panels:
        panel.grid(axis="y", alpha=0.3)
        panel.spines[["top", "right"]].set_visible(False)

    legend = {
        label: handle
        for each in panels
        for handle, label in zip(*each.get_legend_handles_labels(), strict=True)
    }
    canvas.legend(legend.values(), legend.keys(), loc="outside right center", frameon=False)
    picture = BytesIO()
    canvas.savefig(picture, format="png", dpi=100)
    return picture.getvalue()


def _draw_figures(panel: Axes, filled: Filled, measure: Measure) -> None:
    """A group of marks for each column. A hollow mark is the paper's."""
    rows, columns = filled.table.rows, filled.table.columns
    spread = min(0.12 * len(rows), 0.7) / 2 if len(columns) <= 8 else 0
    for number, (row, shift) in enumerate(zip(rows, np.linspace(-spread, spread, len(rows)), strict=True)):
        colour = f"C{number}" if row is not rows[-1] else "black"
        for place, column in enumerate(columns):
            if reading := filled.readings.get(Figure(row.label, column.label, measure)):
                panel.errorbar(
                    place + shift, reading.value, reading.ci95, fmt="o", color=colour, ms=4, label=row.label
                )
            if published := row.published.get((column.label, measure)):
                panel.plot(place + shift, published, "D", color=colour, fillstyle="none")
                panel.plot([], "D", color="grey", fillstyle="none", label="The paper's")
    tilted = {"rotation": 40, "ha": "right"} if len(columns) > 2 else {}
    panel.set_xticks(range(len(columns)), [column.label for column in columns], **tilted)  # type: ignore[arg-type]
    panel.set(
        ylabel=measure,
        xlim=(-0.5, len(columns) - 0.5),
        yscale="log" if measure is Measure.EPOCH else "linear",
    )


def _draw_curves(panel: Axes, filled: Filled, curve: Curve) -> None:
    """A colour for each row. Where a row has a run for each shot, the later ones are dashed."""
    for number, row in enumerate(filled.table.rows):
        runs = filled.runs_of(row)
        for order, outcome in enumerate(runs):
            label = f"{row.label}, {outcome.run.options['shot']}-shot" if len(runs) > 1 else row.label
            steps, values = outcome.curve(curve)
            shown = int(steps[:1] == [0])  # Step 0 has no place on the axis.
            style = "--" if order else "-"
            panel.plot(steps[shown:], values[shown:], style, color=f"C{number}", lw=1.2, label=label)
    panel.set(xlabel="step", ylabel=curve.name.lower().replace("_", " "), xscale="log")
