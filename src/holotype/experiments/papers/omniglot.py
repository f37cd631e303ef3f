"""The outside check on four baselines: their published 5-way scores on Omniglot."""

from dataclasses import replace

from holotype.experiments.claims import Claim, Figure, Gap, Measure
from holotype.experiments.controls import DEFAULT
from holotype.experiments.design import Column, Curve, Given, Paper, Row, Run, Table
from holotype.experiments.drawings import CHARACTERS, SIDE, TURNS, open_drawings

ONE, FIVE = Column("1-shot", 5, 1, 1), Column("5-shot", 5, 5, 5)
TOLERANCES = (ONE, 3), (FIVE, 1.5)

# A falling rate, which starts higher than the authors', gets far more out of a run that is cut short.
_COMMON = {
    "side": SIDE,
    "augmentation": "none",
    "schedule": "one-cycle",
    "rate": 3e-3,
    "validation_episodes": 300,
}


def _row(label: str, run: Run, one_shot: float, five_shot: float) -> Row:
    published = {(ONE.label, Measure.ACCURACY): one_shot, (FIVE.label, Measure.ACCURACY): five_shot}
    return Row(label, replace(run, options=_COMMON | dict(run.options)), published)


_WIDE = {"train_way": 60, "queries": 2, "rate": 6e-3}
_PROTONET = Run("protonet", "protonet", _WIDE)
_MATCHING = Run("matching-net", "matching-net", _WIDE | {"scale": 10, "dropout": 0})
_RELATION = Run(
    "relation-net",
    "relation-net",
    {"train_way": 10, "queries": 5, "full_steps": 1_000_000},
    batch_statistics=True,
)
_MAML = Run(
    "maml",
    "holotype.methods.omniglot_maml:OmniglotMAML",
    {"tasks": 16, "full_steps": 120_000},
    batch_statistics=True,
)
ROWS = [
    _row("Prototypical Networks", _PROTONET, 98.8, 99.7),
    _row("Matching Networks", _MATCHING, 98.1, 98.9),
    _row("Relation Network", _RELATION, 99.6, 99.8),
    _row("MAML", _MAML, 98.7, 99.9),
]


def _near_published(row: Row, column: Column, points: float) -> Claim:
    published = row.published[column.label, Measure.ACCURACY]
    text = f"{row.label}, {column.label}: within {points} points of the published {published}%."
    return Claim(text, [Gap([Figure(row.label, column.label)], [], by=published - points)])


TABLE = Table(
    "five-way",
    "5-way episodes on Omniglot",
    ROWS,
    [ONE, FIVE],
    [_near_published(row, column, points) for row in ROWS for column, points in TOLERANCES],
    curves=[Curve.VALIDATION_ACCURACY, Curve.TRAINING_LOSS],
)


def tables(given: Given) -> list[Table]:
    if given.species == len(TURNS) * CHARACTERS:
        return [TABLE]
    note = f"No figure is judged, as the published ones are of all {CHARACTERS:,} characters of Omniglot."
    return [replace(TABLE, claims=(), note=note)]


PAPER = Paper(
    "Omniglot: four baselines against their published scores",
    tables,
    replace(DEFAULT, most_episodes=30),
    episodes=1000,
    notes=[
        "Each quarter turn of a character counts as a species, and each turned drawing as a photo. "
        "Characters are split at random, whatever their alphabet, as in MAML's and Relation Network's code.",
        "Each method is trained once, at one shot, and tested at both. Its authors train a model for each.",
        "Episodes have as many queries as shots. MAML and Relation Network normalise an episode's queries by "
        "their own statistics, as their authors do. Their validation curves do not.",
    ],
    own_data=open_drawings,
)
