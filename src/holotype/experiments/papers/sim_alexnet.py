"""The Sim AlexNet paper: its ablation (table 3), its comparison (table 4) and its curves (figures 6 to 9)."""

from holotype.experiments.claims import Claim, Figure, Gap, Measure, above, below
from holotype.experiments.controls import DEFAULT
from holotype.experiments.design import Column, Curve, Paper, Row, Run, Table

TEST = Column("test photos")
MEASURES = Measure.ACCURACY, Measure.LOSS, Measure.EPOCH, Measure.TIME
ALEXNET_SECONDS = 5009

# The paper names no optimiser. With the preset's SGD, AlexNet stays at chance for its first epochs.
_ADAM = {"optimiser": "adamw", "rate": 3e-4, "schedule": "one-cycle"}
_ALEXNET = Run("alexnet", "alexnet", _ADAM)


def _row(label: str, run: Run, accuracy: float, loss: float, seconds: float) -> Row:
    figures = {Measure.ACCURACY: accuracy, Measure.LOSS: loss, Measure.TIME: 100 * seconds / ALEXNET_SECONDS}
    return Row(label, run, {(TEST.label, measure): figure for measure, figure in figures.items()})


ALEXNET = _row("AlexNet", _ALEXNET, 73.10, 1.5066, ALEXNET_SECONDS)
FIRST = _row("Improvement 1", Run("alexnet-imp1", "alexnet-imp1", _ADAM), 74.05, 1.2854, 2455)
SECOND = _row("Improvement 2", Run("alexnet-imp2", "alexnet-imp2", _ADAM), 75.00, 1.2211, 3504)
THIRD = _row("Improvement 3", Run("alexnet-imp3", "alexnet-imp3", _ADAM), 82.74, 0.9093, 4726)
SIM = _row("Sim AlexNet", Run("sim-alexnet", "sim-alexnet", _ADAM, start=_ALEXNET), 79.08, 0.9745, 1901)
ZFNET = _row("ZFNet", Run("zfnet", "zfnet", _ADAM), 72.96, 1.3911, 5576)
VGG = _row("VGG-16", Run("vgg16", "vgg16", fewest_epochs=3), 89.66, 0.7768, 45_606)
RESNET = _row("ResNet-152", Run("resnet152", "resnet152", fewest_epochs=3), 96.51, 0.5080, 92_941)
ABLATED = [ALEXNET, FIRST, SECOND, THIRD, SIM]


def _accuracy(row: Row) -> Figure:
    return Figure(row.label, TEST.label)


def _time(row: Row) -> Figure:
    return Figure(row.label, TEST.label, Measure.TIME)


def _beats_alexnet(row: Row) -> Claim:
    return Claim(f"{row.label} is more accurate than AlexNet.", above(_accuracy(row), [_accuracy(ALEXNET)]))


ABLATION = Table(
    "ablation",
    "Table 3: each improvement alone, and all three",
    ABLATED,
    [TEST],
    [
        *map(_beats_alexnet, (FIRST, SECOND, THIRD)),
        Claim("Improvement 3 alone is the most accurate.", above(_accuracy(THIRD), map(_accuracy, ABLATED))),
        Claim("Improvements 1 and 2 shorten training.", above(_time(ALEXNET), map(_time, (FIRST, SECOND)))),
        Claim("Sim AlexNet is the quickest.", below(_time(SIM), map(_time, ABLATED))),
    ],
    MEASURES,
)
COMPARISON = Table(
    "comparison",
    "Table 4: other networks",
    [ALEXNET, ZFNET, VGG, RESNET, SIM],
    [TEST],
    [
        Claim(
            "Sim AlexNet is more accurate than AlexNet and ZFNet. (The paper's 6 points are not judged.)",
            above(_accuracy(SIM), map(_accuracy, (ALEXNET, ZFNET))),
        ),
        Claim("It takes no more than 37.95% of AlexNet's time.", [Gap([], [_time(SIM)], by=-37.95)]),
        Claim(
            "VGG-16 and ResNet-152 are more accurate.", below(_accuracy(SIM), map(_accuracy, (VGG, RESNET)))
        ),
        Claim("They are slower than AlexNet.", below(_time(ALEXNET), map(_time, (VGG, RESNET)))),
    ],
    MEASURES,
    note="Sim AlexNet's time leaves out that of the AlexNet which it starts from, as the paper's does.",
)
CURVES = Table(
    "curves",
    "Figures 6 to 9: accuracy and loss during training",
    ABLATED,
    [TEST],
    measures=(Measure.ACCURACY, Measure.LOSS),
    curves=list(Curve),
)

PAPER = Paper(
    "Sim AlexNet: a light network for a laptop",
    lambda given: [ABLATION, COMPARISON, CURVES],
    DEFAULT,
    notes=[
        "Photos are split before they are flipped, and the test photos choose nothing. The paper flips "
        "first and reports validation accuracy.",
        "The default identifier takes the training photos as its references.",
    ],
)
