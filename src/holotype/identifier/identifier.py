"""The identifier: learn it from references or load it, then name photos."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from functools import cached_property
from io import BytesIO
from pathlib import Path
from typing import IO

from holotype.errors import InputError, PhotoError
from holotype.features.backbones import BACKBONES, RESNET
from holotype.features.cache import FeatureCache
from holotype.features.specimen import Specimen
from holotype.files import AnyPath, replacing
from holotype.identifier import stored
from holotype.identifier.answers import Answers
from holotype.identifier.default import Cascade, DefaultModel
from holotype.identifier.job import Job, Photos, Workforce, choose_device, run_job
from holotype.identifier.learning import digest_of, learn_cascade, samples_of, species_of
from holotype.identifier.model import Model
from holotype.identifier.references import Reference, make_reference, read_references
from holotype.identifier.result import Result, Status
from holotype.identifier.trained import TrainedHead
from holotype.identifier.verdict import Checklist, Species
from holotype.parallel import single_blas_thread
from holotype.photos.names import genera
from holotype.progress import Progress, silent
from holotype.vectors import Floats

log = logging.getLogger(__name__)


class Identifier:
    """Made by `learn` or `load`."""

    def __init__(
        self,
        references: Sequence[Reference],
        cascade: Cascade,
        cache: FeatureCache | None,
        method: Model | None = None,
    ) -> None:
        self.references = tuple(references)
        self.species = species_of(references)
        self.cascade = cascade
        self._cache = cache
        self._method = method
        self._head = TrainedHead(method, cascade) if method else cascade

    @classmethod
    def learn(
        cls,
        references: AnyPath,
        model: Model | None = None,
        *,
        backbone: str | None = None,
        cache: bool = True,
        progress: Progress = silent,
    ) -> Identifier:
        """Learn from a folder with one subfolder per species, a CSV of `path,species`, or a .holotype file.

        `model` is a trained few-shot method, from `holotype.training.runs.load_model`, to choose the species.
        `backbone` is a timm or open_clip model, by name or folder, to describe the animals.
        """
        source, features = Path(references), FeatureCache() if cache else None
        default, method = _models(model, backbone)
        if source.suffix.lower() == stored.SUFFIX and not source.is_dir():
            with _opened(source) as stream:
                return cls._restore(stream, str(source), default, method, features, progress)
        found = read_references(source, default.sighting, features, progress)
        return cls(found, learn_cascade(found, default, features, progress), features, method)

    @classmethod
    def load(cls, path: AnyPath, *, backbone: str | None = None, cache: bool = True) -> Identifier:
        """Open a file that `save` wrote."""
        with _opened(Path(path)) as stream:
            return cls._restore(
                stream, str(path), *_models(None, backbone), FeatureCache() if cache else None
            )

    @classmethod
    def from_bytes(cls, content: bytes) -> Identifier:
        return cls._restore(BytesIO(content), "The identifier", DefaultModel(), None, FeatureCache())

    def save(self, path: AnyPath) -> None:
        """Write one file to hand to a colleague. It holds no GPS position and no absolute path."""
        stored.check_destination(Path(path))
        with replacing(Path(path)) as draft, draft.open("wb") as stream:
            self._write(stream)

    def to_bytes(self) -> bytes:
        stream = BytesIO()
        self._write(stream)
        return stream.getvalue()

    def _write(self, stream: IO[bytes]) -> None:
        if self._method:
            raise InputError("An identifier that uses a trained method cannot be saved. Save it without one.")
        cascade = self.cascade
        for block in cascade.blocks.values():
            block.describe(cascade.samples.chosen)
        contents = stored.Stored(
            self.references, cascade.samples.every_burst.tolist(), cascade.model.recipe, cascade.plan
        )
        stored.write(stream, contents, [block.encoder.key for block in cascade.blocks.values()])

    @property
    def accuracy(self) -> float | None:
        """The mean over species, cross-validated on the references. None where they are too few."""
        return self._head.accuracy if len(self.species) > 1 else None

    def identify(
        self,
        photos: Photos,
        *,
        each: bool = False,
        boxes: AnyPath | None = None,
        cluster: Workforce | None = None,
        device: str = "cpu",
    ) -> Iterator[Result]:
        """Name photos lazily. They are files, folders, Pillow images or arrays, alone or in an iterable.

        With `each`, there is a result for every animal found. With `boxes`, a MegaDetector, COCO or CSV
        file, there is one for every box. A `holotype.Cluster` shares the work out, and `device="cuda"` uses
        a GPU.
        """
        own_network = bool(self._method or self.cascade.model.backbone)
        chosen = choose_device(device, on_cluster=cluster is not None, own_network=own_network)
        backbones = [RESNET, *(backbone for backbone in BACKBONES if backbone.name in self.cascade.blocks)]
        job = Job(self._answers.result, self._cache, backbones, each, chosen)
        return run_job(job, photos, boxes, cluster)

    def judge(self, specimens: Sequence[Specimen]) -> list[Result]:
        """Name specimens all at once, which is quickest when they already hold their features."""
        with suppress(PhotoError), single_blas_thread():
            return self._answers.results(specimens)
        return [self._result_or_error(specimen) for specimen in specimens]

    def taught(self, examples: Sequence[tuple[Specimen, str]]) -> Identifier:
        """A new identifier with these specimens as further references, each independent of the others."""
        model, bursts = self.cascade.model, self.cascade.samples.every_burst.tolist()
        references = list(self.references)
        for specimen, species in examples:
            tag = digest_of(specimen.digest, specimen.region)[:8]
            name = f"confirmed/{tag}/{specimen.path.name if specimen.path else 'image'}"
            references.append(make_reference(specimen, model.sighting, name, species))
        bursts += range(max(bursts) + 1, max(bursts) + 1 + len(examples))
        cascade = model.recalibrate(samples_of(references, model, bursts), self.cascade.plan)
        return Identifier(references, cascade, self._cache, self._method)

    def embed(self, specimens: Sequence[Specimen]) -> Floats:
        """Unit vectors (specimens, D) whose products say how alike two specimens are."""
        return self.cascade.embed(specimens)

    @cached_property
    def reference_vectors(self) -> Floats:
        return self.embed([reference.specimen for reference in self.references])

    @cached_property
    def _answers(self) -> Answers:
        cascade = self.cascade
        genus = genera(self.species) | {each.species: each.genus for each in self.references if each.genus}
        counts = cascade.samples.independent.tolist()
        checklist = Checklist(
            [Species(name, genus.get(name), n) for name, n in zip(self.species, counts, strict=True)]
        )
        lessons = [(each.digest, each.specimen.region, each.species) for each in self.references]
        key = digest_of(
            cascade.model.recipe, lessons, cascade.samples.every_burst.tolist(), asdict(cascade.plan)
        )
        names = [each.name for each in self.references]
        return Answers(self._head.verdicts, cascade, checklist, names, key, remembered=self._method is None)

    def _result_or_error(self, specimen: Specimen) -> Result:
        try:
            return self._answers.results([specimen])[0]
        except PhotoError as error:
            return Result(specimen.path, Status.ERROR, error=str(error))

    @classmethod
    def _restore(
        cls,
        stream: IO[bytes],
        name: str,
        model: DefaultModel,
        method: Model | None,
        cache: FeatureCache | None,
        progress: Progress = silent,
    ) -> Identifier:
        contents = stored.read(stream, name, model.recipe, cache)
        references, bursts = contents.references, contents.bursts
        if contents.plan is None:
            log.warning(
                "%s was made with other features, so it is learned again from its small copies.", name
            )
        if contents.plan is None or method:
            return cls(references, learn_cascade(references, model, cache, progress, bursts), cache, method)
        return cls(references, Cascade(model, samples_of(references, model, bursts), contents.plan), cache)


def _models(model: Model | None, backbone: str | None) -> tuple[DefaultModel, Model | None]:
    """The default model in the form that is needed, and the trained method that it serves, if any."""
    if model and backbone:
        raise InputError("A trained method has its own network, so it takes no backbone. Choose one.")
    if backbone:
        from holotype.features.outside import load_backbone

        default = DefaultModel()
        return replace(default, backbone=load_backbone(backbone, default.sighting)), None
    if model is None or isinstance(model, DefaultModel):
        return model or DefaultModel(), None
    return DefaultModel(pattern_only=True), model


def _opened(path: Path) -> IO[bytes]:
    try:
        return path.open("rb")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
