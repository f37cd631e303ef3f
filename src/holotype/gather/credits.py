"""Who took each gathered photo, and under which licence. A later run resumes from this table."""

from pathlib import Path

from holotype.files import path_exists, replacing
from holotype.gather.inaturalist import Offer
from holotype.photos.folder_name import folder_name
from holotype.photos.tables import read_table, write_table

COLUMNS = ("path", "species", "taxon", "attribution", "licence", "observer", "observation", "photo")

_SUFFIXES = {b"\x89PNG": ".png", b"GIF8": ".gif"}


class Credits:
    """A photo that a person has deleted keeps its row, so that it is not fetched again."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.file = folder / "credits.csv"
        self._rows = [row.cells for row in read_table(self.file, COLUMNS)] if path_exists(self.file) else []
        self._met = {row.get("photo") for row in self._rows}

    def has_met(self, offer: Offer) -> bool:
        return str(offer.number) in self._met

    def observers(self, species: str) -> list[str]:
        """The observer of each photo of `species` that is still there."""
        rows = [row for row in self._rows if row.get("species", "").casefold() == species.casefold()]
        return [row.get("observer", "") for row in rows if (self._folder / row["path"]).is_file()]

    def other_name_of(self, taxon: int, species: str) -> str | None:
        """Another name under which the folder holds photos of this taxon."""
        names = {row["species"] for row in self._rows if row.get("taxon") == str(taxon)}
        others = (name for name in sorted(names) if name.casefold() != species.casefold())
        return next(filter(self.observers, others), None)

    def add(self, species: str, taxon: int, offer: Offer, data: bytes) -> None:
        """Save a photo. It appears only once its credit is on disk."""
        name = f"{folder_name(species)}/inaturalist-{offer.number}{_SUFFIXES.get(data[:4], '.jpg')}"
        observation = f"https://www.inaturalist.org/observations/{offer.observation}"
        cells = (
            name,
            species,
            taxon,
            offer.attribution,
            offer.licence,
            offer.observer,
            observation,
            offer.number,
        )
        self._rows.append(dict(zip(COLUMNS, map(str, cells), strict=True)))
        self._met.add(str(offer.number))

        (self._folder / name).parent.mkdir(exist_ok=True)
        columns = list(dict.fromkeys([*COLUMNS, *self._rows[0]]))  # A person may have added some.
        with replacing(self._folder / name) as draft:
            draft.write_bytes(data)
            write_table(self.file, columns, ([row.get(column) for column in columns] for row in self._rows))
