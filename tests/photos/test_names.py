import pytest

from holotype.photos.names import ScientificName, genera, scientific_names

COMMON = ["Blue morpho", "Painted lady", "Cabbage white", "Zebra long wing", "Brown argus", "Fish Crow"]
WORKING = [
    'sp. 3, "dark"',
    "Species a",
    "Moth sp. 2",
    "Papilio 鳳蝶",
    "Atala",
    "Morphospecies alpha",
    "=cmd()",
]
LATIN = ["Danaus plexippus", "Pieris rapae", "Vanessa cardui", "Junonia coenia", "Lynx lynx", "Bubo bubo"]


@pytest.mark.parametrize("label", COMMON + WORKING)
@pytest.mark.parametrize("company", [[], COMMON, LATIN], ids=["alone", "among common names", "among Latin"])
def test_other_labels_are_never_passed_off(label, company):
    assert label not in scientific_names([label, *company])


@pytest.mark.parametrize(
    ("label", "text", "rank", "genus"),
    [
        ("Pieris_rapae", "Pieris rapae", "species", "Pieris"),
        ("Pieris rapae (Linnaeus, 1758)", "Pieris rapae", "species", "Pieris"),
        ("Quercus rubra L.", "Quercus rubra", "species", "Quercus"),
        ("Polygonia c-album", "Polygonia c-album", "species", "Polygonia"),
        ("Pieris rapae crucivora", "Pieris rapae crucivora", "subspecies", "Pieris"),
        ("Pinus nigra var. maritima", "Pinus nigra var. maritima", "variety", "Pinus"),
        ("Papilio sp. 3", "Papilio", "genus", "Papilio"),
        ("Papilio cf. machaon", "Papilio", "genus", "Papilio"),
        ("Scaridae", "Scaridae", "family", None),
    ],
)
def test_a_scientific_name_stands_even_among_common_ones(label, text, rank, genus):
    assert scientific_names([label, *COMMON]) == {label: ScientificName(text, rank, genus)}


def test_latin_company_settles_a_doubtful_name():
    assert genera(["Aglais io", *LATIN])["Aglais io"] == "Aglais"
    assert genera(["Indra pierrot", *COMMON]) == {}


@pytest.mark.parametrize(("folder", "latin"), [("butterflies", 0), ("birds", 0), ("field", 10), ("fish", 23)])
def test_real_lists(data, folder, latin):
    assert len(scientific_names(path.name for path in (data / folder).iterdir())) == latin
