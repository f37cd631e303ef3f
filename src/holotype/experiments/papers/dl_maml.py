"""Tables 2 to 6 of the DL-MAML paper. Our copy lacks their figures, but for the gaps that its text quotes."""

from collections.abc import Sequence

from holotype.experiments.claims import Claim, Figure, above, wider
from holotype.experiments.controls import DEFAULT, NEAREST_CENTROID
from holotype.experiments.design import Column, Paper, Photos, Row, Run, Table

ONE, FIVE = "1-shot", "5-shot"
SHOTS = Column(ONE, 5, 1, 1), Column(FIVE, 5, 5, 5)


def _maml(name: str, method: str = "maml", **options: object) -> Run:
    return Run(name, method, options, for_each_shot=True, batch_statistics=True)


MAML = Row("MAML", _maml("maml"))
BLOCKS = Row("MAML + two blocks", _maml("maml-blocks", extra_blocks=True))
L2 = Row("MAML + L2", _maml("maml-l2", l2=0.2))
BOTH = Row("MAML + both", _maml("maml-blocks-l2-0.2", extra_blocks=True, l2=0.2))
LAMBDAS = [
    Row(f"λ = {l2}", _maml(f"maml-blocks-l2-{l2}", extra_blocks=True, l2=l2)) for l2 in (2, 0.5, 0.2, 0.02)
]
NO_EXTRACTOR = Row("No extractor", BOTH.model)
VGG = Row("VGG-MAML", _maml("vgg-maml", "dl-maml", extractor="vgg16"))
DL_MAML = Row("DL-MAML", _maml("dl-maml", "dl-maml"))
MATCHING = Row("Matching Networks", Run("matching-net", "matching-net", for_each_shot=True))
LSTM = Row("Meta-Learner LSTM", Run("meta-lstm", "meta-lstm", for_each_shot=True))


def _at(row: Row, column: str) -> Figure:
    return Figure(row.label, column)


def _beats(text: str, row: Row, others: Sequence[Row], *columns: str) -> Claim:
    gaps = (above(_at(row, column), (_at(other, column) for other in others)) for column in columns)
    return Claim(text, [gap for some in gaps for gap in some])


def _lead(points: float) -> str:
    return f"(The paper's lead over MAML, {points} points, is not judged.)"


def _gain(row: Row, column: str) -> tuple[Figure, Figure]:
    return _at(row, column), _at(NO_EXTRACTOR, column)


TABLE_2 = Table(
    "table2",
    "Table 2: the weight of the L2 term, with no extractor",
    LAMBDAS,
    SHOTS[:1],
    [_beats("λ = 0.2 is best.", LAMBDAS[2], LAMBDAS, ONE)],
)
TABLE_3 = Table(
    "table3",
    "Table 3: the two changes to MAML",
    [MAML, BLOCKS, L2, BOTH],
    SHOTS,
    [
        _beats("The two blocks help.", BLOCKS, [MAML], ONE, FIVE),
        _beats("The L2 term helps.", L2, [MAML], ONE, FIVE),
        _beats("Both together help most.", BOTH, [MAML, BLOCKS, L2], ONE, FIVE),
        _beats("At 1-shot the blocks help more than L2.", BLOCKS, [L2], ONE),
        _beats("At 5-shot L2 helps more than the blocks.", L2, [BLOCKS], FIVE),
    ],
)
TABLE_4 = Table(
    "table4",
    "Table 4: the extractor",
    [NO_EXTRACTOR, VGG, DL_MAML, Row("Nearest centroid on ResNet-34", NEAREST_CENTROID)],
    SHOTS,
    [
        _beats("VGG helps.", VGG, [NO_EXTRACTOR], ONE, FIVE),
        _beats("ResNet-34 helps.", DL_MAML, [NO_EXTRACTOR], ONE, FIVE),
        Claim(
            "They help most at 1-shot.", [wider(_gain(row, ONE), _gain(row, FIVE)) for row in (VGG, DL_MAML)]
        ),
        _beats("ResNet-34 is the better extractor.", DL_MAML, [VGG], ONE, FIVE),
    ],
    note="Nearest centroid is our control: DL-MAML's frozen features, with no training at all.",
)
TABLE_5 = Table(
    "table5",
    "Table 5: other few-shot methods",
    [MATCHING, LSTM, MAML, DL_MAML],
    SHOTS,
    [
        *(
            _beats(f"DL-MAML is best at {shot}. {_lead(points)}", DL_MAML, [MAML, MATCHING, LSTM], shot)
            for shot, points in ((ONE, 17.38), (FIVE, 1.52))
        ),
        _beats("Matching Networks are second at 1-shot.", MATCHING, [MAML, LSTM], ONE),
        _beats("MAML is second at 5-shot.", MAML, [MATCHING, LSTM], FIVE),
    ],
)
TABLE_6 = Table(
    "table6",
    "Table 6: cropped and uncropped photos",
    [MAML, DL_MAML],
    [
        Column(f"{photos} {column.label}", 5, column.shot, column.queries, photos)
        for column in SHOTS
        for photos in (Photos.CROPPED, Photos.UNCROPPED)
    ],
    [
        *(
            Claim(
                f"Uncropped photos cost {row.label} over 10 points at {shot}.",
                above(_at(row, f"cropped {shot}"), [_at(row, f"uncropped {shot}")], by=10),
            )
            for row in (MAML, DL_MAML)
            for shot in (ONE, FIVE)
        ),
        Claim(
            f"At 1-shot, uncropped DL-MAML beats cropped MAML. {_lead(4.16)}",
            above(_at(DL_MAML, "uncropped 1-shot"), [_at(MAML, "cropped 1-shot")]),
        ),
        _beats(f"At 5-shot it beats uncropped MAML. {_lead(8.71)}", DL_MAML, [MAML], "uncropped 5-shot"),
    ],
    note="The models are those of table 5. The paper trained further ones on its uncropped photos.",
)

PAPER = Paper(
    "DL-MAML: butterflies in the wild",
    lambda given: [TABLE_2, TABLE_3, TABLE_4, TABLE_5, TABLE_6],
    DEFAULT,
    episodes=200,
    notes=[
        "Episodes are 5-way, with as many queries as shots. As in MAML's code, the MAML variants normalise "
        "an episode's queries by their own statistics. The other rows answer each query alone.",
        "Our copy of the paper lacks its tables, so its only figures are the gaps that the claims quote.",
    ],
)
