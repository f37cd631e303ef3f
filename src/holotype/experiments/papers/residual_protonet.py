"""Figures 9 to 14 and tables 7 and 8 of the paper on a residual prototypical network for fish."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from holotype.experiments.claims import Claim, Figure, Gap, Measure, above, below, falling, wider
from holotype.experiments.controls import DEFAULT
from holotype.experiments.design import Column, Curve, Given, Paper, Photos, Row, Run, Table

MEASURES = Measure.PRECISION, Measure.RECALL, Measure.F1
SETS = Photos.TEST, Photos.UNSEEN
EPISODES = 20_000
"""The paper's 1,000 iterations of 20. Each episode is a step here."""
STATED_SHOT, SMALLER_SHOT = 15, 5


def _column(way: int, shot: int, photos: Photos = Photos.TEST) -> Column:
    return Column(f"{photos} {way}-way {shot}-shot", way, shot, 15, photos)


def _precision(row: Row, way: int, shot: int, photos: Photos = Photos.TEST) -> Figure:
    return Figure(row.label, _column(way, shot, photos).label, Measure.PRECISION)


def _published(loss: float, *by_set: Sequence[float]) -> dict[tuple[str, Measure], float]:
    """Figure 9's loss, then tables 7 and 8. The baselines' precisions follow from gaps in the text."""
    figures = {(_column(5, 5).label, Measure.LOSS): loss}
    for photos, scores in zip(SETS, by_set, strict=False):
        label = _column(3, 5, photos).label
        figures |= {(label, measure): score for measure, score in zip(MEASURES, scores, strict=False)}
    return figures


def _residual_rows(episode: dict[str, object], pretraining: bool) -> list[Row]:
    published = _published(0.06, (94.77, 94.35, 94.56), (91.03, 90.78, 90.90))
    tuned = Run("residual-from-imagenet", "residual-protonet", episode)
    rows = [Row("Residual, from ImageNet weights", tuned, published)]
    if pretraining:
        whole = episode | {"weights": "scratch", "tune": "all"}
        first = Run("residual-pretraining", "residual-protonet", whole, pretraining=True)
        rows.append(Row("Residual, pre-trained", replace(tuned, name="residual", start=first), published))
    return rows


def _baseline_rows(episode: dict[str, object]) -> list[Row]:
    """The paper gives no settings for them, so they have our defaults."""
    return [
        Row(label, Run(method, method, episode, preset=None), published)
        for label, method, published in (
            ("Relation Network", "relation-net", _published(0.10, [87.46], [84.32])),
            ("Prototypical Networks", "protonet", _published(0.12, [85.43], [82.43])),
            ("Meta-Learner LSTM", "meta-lstm", _published(0.34, [80.24], [75.46])),
            ("Meta-Baseline", "meta-baseline", _published(0.71)),
            ("MAML", "maml", _published(0.97, [62.73], [56.30])),
        )
    ]


def _losses(residual: list[Row], baselines: list[Row], note: str) -> Table:
    column = _column(5, 5)
    own, others = (
        [Figure(row.label, column.label, Measure.LOSS) for row in rows] for rows in (residual, baselines)
    )
    claims = [Claim(f"The loss of “{each.row}” ends lowest.", below(each, others)) for each in own]
    claims.append(Claim("The baselines' losses end in the order of the rows.", falling(others[::-1])))
    return Table(
        "figure9",
        "Figure 9: training loss",
        residual + baselines,
        [column],
        claims,
        (Measure.LOSS, Measure.ACCURACY),
        [Curve.TRAINING_LOSS, Curve.VALIDATION_ACCURACY],
        f"{note} Relation Network's loss is a squared error, and the others' a cross-entropy.",
    )


def _shapes(rows: list[Row]) -> Table:
    easiest_first = (3, 5), (5, 5), (3, 3), (5, 3)

    def easier(first: tuple[int, int], second: tuple[int, int]) -> Claim:
        gaps = [Gap([_precision(row, *first)], [_precision(row, *second)]) for row in rows]
        return Claim(
            "Every method is more precise at {}-way {}-shot than at {}-way {}-shot.".format(*first, *second),
            gaps,
        )

    columns = [_column(way, shot, photos) for photos in SETS for way, shot in easiest_first]
    claims = [easier(*pair) for pair in pairwise(easiest_first)]
    return Table(
        "figures10-12", "Figures 10 to 12: three and five ways and shots", rows, columns, claims, MEASURES
    )


def _sweeps(row: Row) -> Table:
    shots, ways = [(5, shot) for shot in range(1, 7)], [(way, 5) for way in range(2, 7)]
    by_shot, by_way = ([_precision(row, *shape) for shape in shapes] for shapes in (shots, ways))
    early, late = (by_shot[1], by_shot[0]), (by_shot[5], by_shot[4])
    claims = [
        Claim("Precision rises with the shots.", falling(by_shot[::-1])),
        Claim("It rises most when they are few.", [wider(early, late)]),
        Claim("Precision falls with the ways.", falling(by_way)),
        Claim(
            "Shots matter more: going from 6 to 2 of them costs more than going from 2 ways to 6.",
            [wider((by_shot[5], by_shot[1]), (by_way[0], by_way[4]))],
        ),
    ]
    columns = [_column(*shape, photos) for photos in SETS for shape in dict.fromkeys(shots + ways)]
    title = "Figures 13 and 14: one to six shots, and two to six ways"
    return Table("figures13-14", title, [row], columns, claims, MEASURES)


def _comparison(residual: list[Row], baselines: list[Row], photos: Photos) -> Table:
    own, others = ([_precision(row, 3, 5, photos) for row in rows] for rows in (residual, baselines))
    claims = [Claim(f"“{each.row}” is more precise than any baseline.", above(each, others)) for each in own]
    ranked = [each for each in others if each.row != "Meta-Baseline"]
    claims.append(Claim("Then come Relation, Prototypical, the LSTM and MAML.", falling(ranked)))
    rows, columns = residual + baselines, [_column(3, 5, photos)]
    if photos is Photos.TEST:
        return Table("table7", "Table 7: 3-way 5-shot, on the test species", rows, columns, claims, MEASURES)
    drops = [Gap([_precision(row, 3, 5)], [_precision(row, 3, 5, photos)]) for row in rows]
    claims.append(Claim("Every method is less precise on the unseen set.", drops))
    title = "Table 8: 3-way 5-shot, on an unseen set"
    return Table("table8", title, rows, [*columns, _column(3, 5)], claims, MEASURES)


def tables(given: Given) -> list[Table]:
    shot = STATED_SHOT if given.photos_a_species >= 2 * STATED_SHOT else SMALLER_SHOT
    note = f"Training episodes are 5-way, with {shot} shots and {shot} queries."
    if shot != STATED_SHOT:
        note += f" The paper has {STATED_SHOT} of each, which too few of these species could fill."
    if not given.pretraining:
        note += " The paper's episodic pre-training was skipped, as no --pretraining folder was given."
    episode: dict[str, object] = {"shot": shot, "queries": shot, "tasks": 1, "full_steps": EPISODES}
    residual, baselines = _residual_rows(episode, given.pretraining), _baseline_rows(episode)
    return [
        _losses(residual, baselines, note),
        _shapes(residual + baselines),
        _sweeps(residual[0]),
        *(_comparison(residual, baselines, photos) for photos in SETS),
    ]


PAPER = Paper(
    "A residual prototypical network for fish",
    tables,
    DEFAULT,
    episodes=600,
    notes=[
        "Each method is trained once, and tested at every way and shot, with up to 15 queries a species.",
        "The baselines start from scratch, so a residual network that starts from ImageNet weights has a "
        "head start that is no merit of its design.",
    ],
)
