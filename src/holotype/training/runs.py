"""From a run's folder back to a model. Only a method that the caller names is ever imported."""

from pathlib import Path
from typing import TYPE_CHECKING

from holotype.errors import InputError
from holotype.identifier.model import Model
from holotype.methods import METHODS, Kind
from holotype.methods.lookup import find_method
from holotype.training.record import WEIGHTS, Record

if TYPE_CHECKING:
    from holotype.methods.few_shot import FewShotMethod
    from holotype.methods.supervised import SupervisedMethod


def load_model(run: Path, method: str | None = None, batch_statistics: bool = False) -> Model:
    """A few-shot run as a `Model`. A run of one's own method needs that `method`, as `module:Class`."""
    if Record.of_finished(run).kind is not Kind.FEW_SHOT:
        raise InputError(
            f"{run} is a classifier, which knows its species and takes no references. "
            f"Use it as: holotype identify {run} PHOTOS"
        )
    network = load_network(run, method)

    from holotype.methods.few_shot import FewShotMethod
    from holotype.training.trained import TrainedModel, TransductiveModel

    assert isinstance(network, FewShotMethod)
    return TransductiveModel(network) if batch_statistics else TrainedModel(network)


def load_network(run: Path, method: str | None = None) -> FewShotMethod | SupervisedMethod:
    """A run's PyTorch module with its best weights, on the CPU and ready to score."""
    record = Record.of_finished(run)
    name = record.settings.method
    if name not in METHODS:
        if method is None:
            raise InputError(
                f"{run} was trained with {name!r}, which is not one of Holotype's methods, and a run never "
                f"imports code by itself. If you trust that code, name it: --method {name}"
            )
        name = method
    method_class = find_method(name)

    from holotype.methods.few_shot import FewShotMethod
    from holotype.training.options import resolve_options
    from holotype.training.weights import fill, load_tensors

    if issubclass(method_class, FewShotMethod) != (record.kind is Kind.FEW_SHOT):
        raise InputError(f"{run} is a {record.kind} run, and {name} is not a {record.kind} method.")
    options = resolve_options(name, method_class, None, record.settings.options)
    if issubclass(method_class, FewShotMethod):
        network: FewShotMethod | SupervisedMethod = method_class(options)
    else:
        network = method_class(options, len(record.species))
    fill(network, load_tensors(run / WEIGHTS)[0], run)
    return network.eval()
