"""Which folders of a labelled collection are its species.

`Papilio machaon/male/`, `Papilio/machaon/` and `train/Papilio machaon/` are all two levels deep, so the
names decide. Where they do not, we say so rather than learn genera or `train` and `test`.
"""

import logging
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from holotype.errors import InputError
from holotype.photos.names import genera
from holotype.plurals import listed

_SPLIT = re.compile(r"(train(ing)?|test(ing)?|val(id(ation)?)?|dev|eval)([ _-]?(set|data|images|\d+))?", re.I)
_VIEW = re.compile(
    r"""
        m | f | (?:fe)?males? | adults? | imago | juv(?:eniles?)? | immatures? | young | chicks? | larvae?
        | caterpillars? | pupae? | eggs? | nymphs? | instars? | tadpoles? | workers? | (?:non)?breeding
        | (?:under|upper|top)[ ]?(?:sides?|wings?)? | dorsal | ventral | lateral | side | front(?:al)? | back
        | head | wings? | open | closed | flight | leaf | leaves | flowers? | fruits? | bark | seeds? | habit
        | forms? | morphs? | (?:wet|dry)[ ]season | spring | summer | autumn | winter | day | night
        | live | pinned | museum | field | lab | raw | jpe?g | originals? | edited | crop(?:s|ped)?
        | extra | more | old | new | best | photos | images | dcim
        | (?:site|burst|visit|trip|day|cam(?:era)?|trap|specimen|individual)s?(?:[ ]\w)?
    """,
    re.IGNORECASE | re.VERBOSE,
)
_DATE_OR_CARD = re.compile(r"(19|20)\d\d.*|\d{3}[A-Z_]{5}")

log = logging.getLogger(__name__)


@dataclass(slots=True)
class _Folder:
    path: Path
    photos: list[Path] = field(default_factory=list)
    children: dict[str, _Folder] = field(default_factory=dict)

    def all_photos(self) -> Iterator[Path]:
        yield from self.photos
        for child in self.children.values():
            yield from child.all_photos()


def species_by_photo(root: Path, photos: Iterable[Path]) -> dict[Path, str]:
    """The species of each of `photos`, which lie under `root`. Photos in no species folder are left out."""
    top = _Folder(root)
    for photo in photos:
        folder = top
        for name in photo.parts[len(root.parts) : -1]:
            if name not in folder.children:
                folder.children[name] = _Folder(folder.path / name)
            folder = folder.children[name]
        folder.photos.append(photo)

    if not top.children:
        raise InputError(
            f"{root} has no subfolder with photos in it. "
            "Give a folder with one subfolder for each species, or a CSV of path,species."
        )
    return {photo: species for species, folder in _species_in(top, None) for photo in folder.all_photos()}


def _species_in(parent: _Folder, genus: str | None) -> Iterator[tuple[str, _Folder]]:
    """The species at or below the children of `parent`, which is itself no species."""
    if splits := [name for name in parent.children if _SPLIT.fullmatch(name)]:
        training = next((name for name in splits if name.lower().startswith("train")), splits[0])
        raise InputError(
            f"{parent.path} is split into {listed(splits, 4)}, which are not species. "
            f"Give the folder that holds the species, such as {parent.path / training}."
        )
    if parent.photos:
        log.warning(
            "Left out %d photos in %s: they are in no species folder.", len(parent.photos), parent.path
        )

    names = {name: _label(genus, name) for name in parent.children}
    binomials = genera(names.values())
    holding_species = _holding_species(parent)
    plain = {name for name, child in parent.children.items() if not _unexplained(child)}
    plain -= holding_species
    for name, child in parent.children.items():
        if name in plain or names[name] in binomials:
            yield names[name], child
        elif name in holding_species:
            yield from _species_in(child, name)
        elif _holds_its_own(child) or (2 * len(plain) >= len(parent.children) and _unexplained(child) == 1):
            log.warning(
                "%s is taken as one species, with its subfolders (%s).", child.path, listed(child.children, 4)
            )
            yield names[name], child
        else:
            raise InputError(
                f"Cannot tell whether {child.path} is one species, or whether its subfolders "
                f"({listed(child.children, 4)}) are the species. If they are, give a folder that holds "
                "species folders directly. If not, move the photos up into it. "
                "A CSV of path,species also settles it."
            )


def _holds_its_own(folder: _Folder) -> bool:
    """Whether a folder's own photos are a species' references, and not strays beside several species."""
    below = sum(1 for _ in folder.all_photos()) - len(folder.photos)
    return bool(folder.photos) and (
        _unexplained(folder) == 1 or len(folder.photos) * len(folder.children) > below
    )


def _holding_species(parent: _Folder) -> set[str]:
    """The children of `parent` that have a scientific name somewhere below them: genera, families, sites."""
    below = {name: set(_labels_below(child)) for name, child in parent.children.items()}
    binomials = genera(set().union(*below.values()))
    return {name for name, labels in below.items() if not labels.isdisjoint(binomials)}


def _labels_below(folder: _Folder) -> Iterator[str]:
    for name, child in folder.children.items():
        if not _VIEW.fullmatch(name):
            yield _label(folder.path.name, name)
        yield from _labels_below(child)


def _label(genus: str | None, name: str) -> str:
    """Under `Papilio`, both `machaon` and `P. machaon` stand for "Papilio machaon"."""
    if genus is None or not re.fullmatch(r"[A-Z][a-z]+", genus):
        return name
    epithet = name.removeprefix(f"{genus[0]}.").strip()
    return f"{genus} {epithet}" if epithet[:1].islower() else name


def _unexplained(folder: _Folder) -> int:
    """How many subfolders might, by their names, be species."""
    return sum(not _is_view(name) for name in folder.children)


def _is_view(name: str) -> bool:
    """Whether a subfolder's name tells of a sex, stage, side, date or card, and so of no other species."""
    words = re.sub(r"[\W\d_]+", " ", name).split()
    if _DATE_OR_CARD.fullmatch(name) or _VIEW.fullmatch(" ".join(words)):
        return True
    return all(map(_VIEW.fullmatch, words))
