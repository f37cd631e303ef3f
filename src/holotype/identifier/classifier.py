"""A trained classifier, which knows its species. It is one int8 ONNX file, and needs no PyTorch."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from hashlib import sha256
from pathlib import Path

from holotype.errors import InputError
from holotype.features.backbones import RESNET
from holotype.features.cache import FeatureCache
from holotype.features.runtime import open_session
from holotype.features.specimen import PREPROCESSING, Specimen
from holotype.identifier.calibration import Familiarity, Sharpness
from holotype.identifier.folds import HeldOut
from holotype.identifier.job import Job, Photos, Workforce, choose_device, run_job
from holotype.identifier.result import Result
from holotype.identifier.rows import Rows
from holotype.identifier.verdict import Checklist, Species, Verdict, verdicts_of
from holotype.vectors import Floats

MODEL = "model.onnx"
METADATA_KEY = "holotype"
VERSION = 1


class Network:
    """An `Encoder` whose features are the logits."""

    def __init__(self, model: bytes) -> None:
        self.session = open_session(model)
        self.key = f"classifier {PREPROCESSING} {sha256(model).hexdigest()}"
        self._side = self.session.get_inputs()[0].shape[1]

    def encode(self, specimen: Specimen) -> Floats:
        return self.session.run(None, {"pixels": specimen.squeezed(self._side)[None]})[0][0]


@dataclass(frozen=True)
class Labels:
    """What the logits mean. It is stored in the model's metadata, as JSON."""

    species: tuple[Species, ...]
    usual_logit: float
    """Of a validation photo's own species. Scores are in this unit, as the calibration expects."""
    sharpness: Sharpness
    familiarity: Familiarity

    @classmethod
    def fit(cls, species: Sequence[Species], logits: Floats, labels: Rows) -> Labels:
        """From the `logits` (photos, species) of photos that the network was not trained on."""
        centred = _centred(logits)
        # An untrained network has no margin of its own, and must not be given one by magnifying its noise.
        usual = max(float(HeldOut(centred, labels).own.mean()), 1)
        held = HeldOut(centred / usual, labels)
        return cls(tuple(species), usual, Sharpness.fit(held), Familiarity.fit(held))

    def to_json(self) -> str:
        preprocessing = (
            "RGB bytes of the whole upright photo, squeezed to the input's size with a bilinear filter"
        )
        return json.dumps({"version": VERSION, "input": preprocessing, **asdict(self)})

    @classmethod
    def from_json(cls, text: str) -> Labels:
        fields = json.loads(text)
        if fields["version"] != VERSION:
            raise ValueError(f"it is in format {fields['version']}, and this Holotype reads {VERSION}")
        species = tuple(Species(**each) for each in fields["species"])
        calibration = Sharpness(**fields["sharpness"]), Familiarity(**fields["familiarity"])
        return cls(species, fields["usual_logit"], *calibration)

    def verdict(self, logits: Floats) -> Verdict:
        """A stranger is told by its highest logit being low."""
        scores = _centred(logits[None]) / self.usual_logit
        return verdicts_of(scores, self.sharpness, self.familiarity)[0]


class Classifier:
    def __init__(self, model: bytes, cache: FeatureCache | None = None) -> None:
        self._model = model
        self._cache = cache
        self.network = Network(model)
        self._labels = Labels.from_json(
            self.network.session.get_modelmeta().custom_metadata_map[METADATA_KEY]
        )
        self._checklist = Checklist(self._labels.species)
        self.species = tuple(each.name for each in self._labels.species)

    def __reduce__(self) -> tuple[type[Classifier], tuple[bytes]]:
        """A cluster's worker gets the model alone: a session and a cache belong to one machine."""
        return type(self), (self._model,)

    @classmethod
    def load(cls, run: Path, *, cache: bool = True) -> Classifier:
        """From a supervised run's folder, or from its `model.onnx` alone."""
        path = run / MODEL if run.is_dir() else run
        if not path.is_file():
            raise InputError(
                f"{run} holds no trained classifier. If it was interrupted, give the same command again. "
                f"A few-shot run needs references: holotype identify REFERENCES PHOTOS --model {run}"
            )
        model = path.read_bytes()
        try:
            return cls(model, FeatureCache() if cache else None)
        except Exception as error:  # ONNX Runtime's errors share no base class.
            raise InputError(f"{path} is damaged, or is not a Holotype classifier: {error}") from error

    def logits(self, specimen: Specimen) -> Floats:
        return specimen.features(self.network)

    def identify(
        self,
        photos: Photos,
        *,
        each: bool = False,
        boxes: Path | None = None,
        cluster: Workforce | None = None,
        device: str = "cpu",
    ) -> Iterator[Result]:
        """As `Identifier.identify`."""
        chosen = choose_device(device, on_cluster=cluster is not None, own_network=True)
        job = Job(self._result, self._cache, [RESNET] if each else [], each, chosen)
        return run_job(job, photos, boxes, cluster)

    def _result(self, specimen: Specimen) -> Result:
        return self._checklist.result(specimen, self._labels.verdict(self.logits(specimen)))


def _centred(logits: Floats) -> Floats:
    return logits - logits.mean(axis=1, keepdims=True)
