"""A trained few-shot method in the identifier. It picks the species; ResNet says whether it is any of them.

A method's own scores cannot spot a stranger: they compare the species with each other and nothing else.
"""

from collections.abc import Sequence

from holotype.features.specimen import Specimen
from holotype.identifier.blocks import PATTERN
from holotype.identifier.calibration import USUAL_CONTRAST, Sharpness
from holotype.identifier.default import Cascade
from holotype.identifier.folds import cross_validate
from holotype.identifier.model import Model
from holotype.identifier.rows import Rows, dense_labels
from holotype.identifier.verdict import Verdict
from holotype.vectors import Floats


class TrainedHead:
    def __init__(self, model: Model, cascade: Cascade) -> None:
        samples = cascade.samples
        support = samples.chosen
        self._cascade = cascade
        self._scorer = model.fit(support, samples.labels)

        def score(train: Rows, test: Rows) -> Floats:
            scorer = model.fit([support[row] for row in train], dense_labels(samples.labels[train]))
            return scorer([support[row] for row in test])

        held = cross_validate(score, samples.labels, samples.bursts, most=500)
        # This deviation leaves a method's logits as they are, where nothing can be measured.
        self._sharpness = Sharpness.fit(held, usual_deviation=USUAL_CONTRAST)
        self.accuracy = held.accuracy

    def verdicts(self, specimens: Sequence[Specimen]) -> list[Verdict]:
        familiarity = self._cascade.plan.stages[0].familiarity
        likeness = self._cascade.scores(PATTERN, specimens)
        probabilities = self._sharpness(self._scorer(specimens))
        of_choice = familiarity(likeness, probabilities.argmax(axis=1))
        novelty = familiarity.novelty(likeness)
        return list(map(Verdict, probabilities, of_choice.tolist(), novelty.tolist(), strict=True))
