"""`holotype gather`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from holotype.cli.terminal import bar, say
from holotype.errors import InputError


def gather(
    species: Annotated[Path, Argument(metavar="SPECIES", help="A text file with one name on each line.")],
    output: Annotated[Path, Option("--output", "-o", help="The references folder to fill.")],
    photos: Annotated[int, Option(min=1, max=100, help="Photos of each species.")] = 10,
    place: Annotated[str | None, Option(help="Only from this place: its name or iNaturalist number.")] = None,
    life_stage: Annotated[str | None, Option(help="Only this stage, such as adult or larva.")] = None,
    non_commercial: Annotated[
        bool, Option("--non-commercial", help="Also take photos that may not be used commercially.")
    ] = False,
    api_url: Annotated[
        str | None, Option(envvar="HOLOTYPE_INATURALIST_URL", help="Another address for iNaturalist's API.")
    ] = None,
) -> None:
    """Download openly licensed references from iNaturalist."""
    from holotype.gather.checklist import read_checklist
    from holotype.gather.connection import API_URL, Connection
    from holotype.gather.download import Request, gather_references

    checklist = read_checklist(species)
    request = Request(photos, place, life_stage and life_stage.lower(), non_commercial)
    counts = []
    for outcome in gather_references(checklist, output, request, Connection(api_url or API_URL), bar):
        counts.append(outcome.photos)
        if outcome.remark:
            say(f"{outcome.name} ({outcome.photos} of {photos} photos): {outcome.remark}")

    found = sum(map(bool, counts))
    if not found:
        raise InputError(f"No name in {species} gave a photo.")
    say(f"{output} holds {sum(counts)} gathered photos, of {found} of the {len(counts)} names.")
    say("Keep credits.csv with them. Delete any poor ones, and run again to replace them.")
