"""What the commands say about an identifier."""

from typing import TYPE_CHECKING

from holotype.plurals import counted

if TYPE_CHECKING:
    from holotype.identifier.identifier import Identifier


def describe(identifier: Identifier) -> str:
    species = counted(len(identifier.species), "species", "species")
    text = f"Learned {species} from {counted(len(identifier.references), 'reference')}. "
    if len(identifier.species) == 1:
        return text + "With one species, a photo is either like it or unknown."
    if identifier.accuracy is None:
        return text + "One independent photo of each cannot be cross-validated, so names are given sparingly."
    return text + f"They cross-validate at {identifier.accuracy:.0%}."
