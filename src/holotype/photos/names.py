"""Telling scientific names from common names and working labels, without a checklist.

"Pieris rapae" and "Cabbage white" have the same shape, so the words decide: their endings, a short list
of words that only common names use, and the company that a label keeps. In doubt, a label is not scientific.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass

_BINOMIAL = re.compile(
    r"""(?P<genus>[A-Z][a-z]+) (?:\ \([A-Z][a-z]+\))? \ (?P<epithet>(?:[a-z]-)?[a-z]{2,}(?:-[a-z]+)?)
        (?:\ (?P<marker>subsp\.|ssp\.|var\.|f\.))? (?:\ (?P<third>[a-z]{3,}))?
        (?:\ \(?[A-Z][^\d()]*(?:,?\ \d{4}\)?|\.\)?))?  # An author: (Linnaeus, 1758) or L.
    """,
    re.VERBOSE,
)
_OPEN_NAME = re.compile(r"(?P<genus>[A-Z][a-z]+) (?:spp?|cf|aff|nr)\b.*")
_FAMILY = re.compile(r"(?P<name>[A-Z][a-z]+(?:idae|aceae|(?P<sub>inae)))(?: spp?\b.*)?")
_RANK_OF_MARKER = {"var.": "variety", "f.": "form"}

_LATIN_GENUS = re.compile(r".*(?:[aeiox]|[aeiouyp]s|um|on|er|or|ur)")
_PLAINLY_LATIN_EPITHET = re.compile(r".{2,}(?:a|i|ae|us|um|is|ens|ans|ides|color|ceps|frons|pes|ops)")
_ENGLISH_SPELLING = re.compile(r".*(?:ed|ing|ish|less|ful|[^aeiou]y|wing|tail|bird|fish|fly|back|wort|weed)")

# Looks and places; kinds of organism; working labels.
_COMMON_WORDS = frozenset(
    """
    black blue brown copper crimson dark gold golden gray green grey indigo olive orange pale pink purple
    red scarlet silver white yellow azure big common dwarf false giant great greater large lesser little
    long rare scarce small wild african alpine american asian cape eastern european northern southern
    western garden house meadow mountain river sea water wood

    ant bat bear bee beetle bird bug cat crab crow deer dog dove duck eagle fern finch fish flower fly fox
    frog grass gull hare hawk heron lizard moss moth mouse oak orchid owl pine rat rose shark snail snake
    sparrow spider toad tree warbler wasp wolf wrasse admiral emperor hairstreak monarch queen sister
    skipper swallow tiger mariposa borboleta farfalla papillon

    species morphospecies morph type form group class taxon unknown other new male female adult larva pupa
    juvenile photos images pictures references reference specimen specimens data camera site complex
    hybrid one two three alpha beta gamma delta sp spp cf aff nr indet
    """.split()  # noqa: SIM905
)


@dataclass(frozen=True, slots=True)
class ScientificName:
    text: str
    """The name alone: "Papilio machaon" for "Papilio_machaon L.", and "Papilio" for "Papilio sp. 3"."""
    rank: str
    genus: str | None


def scientific_names(labels: Iterable[str]) -> dict[str, ScientificName]:
    """Those of `labels` that are scientific names. Pass the whole list: it settles the doubtful ones."""
    spaced = {label: " ".join(label.replace("_", " ").split()) for label in labels}
    shaped = [found for text in spaced.values() if (found := _BINOMIAL.fullmatch(text))]
    plainly_latin = [found for found in shaped if _is_plainly_latin(found)]
    latin_list = 2 * len(plainly_latin) >= len(shaped) > 0
    names = {label: _parse(text, latin_list) for label, text in spaced.items()}
    return {label: name for label, name in names.items() if name}


def genera(labels: Iterable[str]) -> dict[str, str]:
    """The genus of each label that names one."""
    return {label: name.genus for label, name in scientific_names(labels).items() if name.genus}


def _parse(text: str, latin_list: bool) -> ScientificName | None:
    if found := _FAMILY.fullmatch(text):
        return ScientificName(found["name"], "subfamily" if found["sub"] else "family", None)
    if found := _OPEN_NAME.fullmatch(text):
        genus = found["genus"]
        is_latin = _may_be_latin(genus) and (latin_list or _LATIN_GENUS.fullmatch(genus))
        return ScientificName(genus, "genus", genus) if is_latin else None

    found = _BINOMIAL.fullmatch(text)
    if not found or not (_is_plainly_latin(found) or (latin_list and _may_be_latin(*_words(found)))):
        return None
    name = " ".join(filter(None, found.group("genus", "epithet", "marker", "third")))
    rank = _RANK_OF_MARKER.get(found["marker"], "subspecies") if found["third"] else "species"
    return ScientificName(name, rank, found["genus"])


def _words(binomial: re.Match[str]) -> list[str]:
    return [word for word in binomial.group("genus", "epithet", "third") if word]


def _may_be_latin(*words: str) -> bool:
    return not any(word.lower() in _COMMON_WORDS or _ENGLISH_SPELLING.fullmatch(word) for word in words)


def _is_plainly_latin(binomial: re.Match[str]) -> bool:
    genus, *epithets = _words(binomial)
    latin_epithets = all(_PLAINLY_LATIN_EPITHET.fullmatch(word) or word == genus.lower() for word in epithets)
    return latin_epithets and bool(_LATIN_GENUS.fullmatch(genus)) and _may_be_latin(genus, *epithets)
