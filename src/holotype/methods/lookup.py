"""From a method's name, or `module:Class`, to its class."""

import sys
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from holotype.errors import InputError
from holotype.extras import require_extra
from holotype.methods import METHODS
from holotype.plurals import did_you_mean

if TYPE_CHECKING:
    from holotype.methods.few_shot import FewShotMethod
    from holotype.methods.supervised import SupervisedMethod


def find_method(name: str) -> type[FewShotMethod] | type[SupervisedMethod]:
    """A `module:Class` is imported, from the installed packages or the working folder."""
    if name not in METHODS and ":" not in name:
        hint = did_you_mean(name.lower(), METHODS) or "`holotype methods` lists them."
        raise InputError(f"There is no method {name!r}. {hint}")
    require_extra("train", f"The method {name}")
    if name in METHODS:
        return resolve_name(f"holotype.methods.{METHODS[name].location}")

    from holotype.methods.few_shot import FewShotMethod
    from holotype.methods.supervised import SupervisedMethod

    # Last, so that a file in the working folder never stands in for an installed library.
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        found = resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(
            f"Cannot load the method {name}: {error}. Write it as module:Class, "
            "for a module that is installed or lies in the working folder."
        ) from error
    if not (isinstance(found, type) and issubclass(found, FewShotMethod | SupervisedMethod)):
        raise InputError(f"{name} is not a subclass of FewShotMethod or SupervisedMethod.")
    return found
