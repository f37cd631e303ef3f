"""A method's options, from its defaults, the paper's preset and the user's changes, in that order."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, get_args, get_origin

from pydantic import ValidationError

from holotype.errors import InputError
from holotype.methods.few_shot import FewShotMethod
from holotype.methods.supervised import SupervisedMethod
from holotype.plurals import did_you_mean


def check_minutes_and_seed(minutes: float | None, seed: int) -> None:
    if minutes is not None and not 0 < minutes < math.inf:
        raise InputError(f"The minutes must be above 0, not {minutes}.")
    if not 0 <= seed < 2**63:
        raise InputError("The seed must be 0 or more, and below 2⁶³.")


def resolve_options(
    name: str,
    method: type[FewShotMethod | SupervisedMethod],
    preset: str | None,
    changes: Mapping[str, object],
) -> Any:
    """An instance of the method's `Options`. Values may be text, as they are typed."""
    if preset not in (None, "paper"):
        raise InputError(f"There is no preset {preset!r}. The only one is `paper`.")
    changes = {option.replace("-", "_"): value for option, value in changes.items()}
    known = method.Options.model_fields
    for option in changes.keys() - known.keys():
        hint = did_you_mean(option, known) or f"`holotype methods {name}` lists its options."
        raise InputError(f"{name} has no option {option!r}. {hint}")
    try:
        given = method.Options.model_validate(changes).model_dump(exclude_unset=True)
        return method.Options.model_validate({**(method.paper(given) if preset else {}), **given})
    except ValidationError as error:
        first = error.errors()[0]
        option = ".".join(map(str, first["loc"]))
        raise InputError(f"{option} cannot be {first['input']!r} for {name}. {first['msg']}.") from error


@dataclass(frozen=True, slots=True)
class OptionHelp:
    name: str
    default: object
    paper: object
    choices: tuple[object, ...]
    meaning: str


def describe_options(method: type[FewShotMethod | SupervisedMethod]) -> list[OptionHelp]:
    paper, described = method.paper({}), []
    for name, field in method.Options.model_fields.items():
        choices = get_args(field.annotation) if get_origin(field.annotation) is Literal else ()
        # A method that only changes an option's default need not describe it again.
        inherited = (getattr(parent, "model_fields", {}).get(name) for parent in method.Options.__mro__)
        meaning = next((each.description for each in inherited if each and each.description), "")
        described.append(OptionHelp(name, field.default, paper.get(name, field.default), choices, meaning))
    return described
