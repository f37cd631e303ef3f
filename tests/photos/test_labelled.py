import unicodedata

import pytest

from holotype.errors import InputError
from holotype.photos.labelled import read_labelled


def collection(root, *folders):
    for number, folder in enumerate(folders):
        (root / folder).mkdir(parents=True, exist_ok=True)
        (root / folder / f"{number}.jpg").touch()
    return root


def species(source):
    return sorted({photo.species for photo in read_labelled(source)})


@pytest.mark.parametrize(
    ("folders", "expected"),
    [
        ("Monarch", "Monarch"),
        ("Monarch/male|Monarch/female|Atala/underside|Atala/larva", "Atala|Monarch"),
        ("Monarch/♂|Monarch/2024-05-17|Atala/DCIM/100CANON|Atala/site A|Atala/burst_3", "Atala|Monarch"),
        ("Pieris rapae/from the loft|Pieris rapae/crucivora|Pieris napi/x", "Pieris napi|Pieris rapae"),
        ("Monarch|Monarch/borrowed|Atala", "Atala|Monarch"),
        ("Monarch/borrowed|Viceroy|Atala", "Atala|Monarch|Viceroy"),
        ("Pieris/rapae|Pieris/napi/male|Aglais/io", "Aglais io|Pieris napi|Pieris rapae"),
        ("Pieris/Pieris rapae|Pieris/P. napi|Pieris/sp. 3", "Pieris napi|Pieris rapae|Pieris sp. 3"),
        ("Pieridae/Pieris/rapae|Nymphalidae/Vanessa cardui", "Pieris rapae|Vanessa cardui"),
        ("Pieris/rapae|Monarch|Atala|Viceroy", "Atala|Monarch|Pieris rapae|Viceroy"),
        ("Reference photos/Pieris rapae|Reference photos/Pieris napi", "Pieris napi|Pieris rapae"),
        ("site 1/Pieris rapae|site 2/Pieris rapae|site 2/Pieris napi", "Pieris napi|Pieris rapae"),
        ("Monarch|__MACOSX/Monarch|@eaDir|.git", "Monarch"),
        ('Papilio 鳳蝶|sp. 3, "dark"|=cmd()|<script>', '<script>|=cmd()|Papilio 鳳蝶|sp. 3, "dark"'),
    ],
)
def test_the_species_level_is_found(tmp_path, folders, expected):
    photos = read_labelled(collection(tmp_path, *folders.split("|")))
    assert sorted({photo.species for photo in photos}) == expected.split("|")
    assert all(tmp_path / photo.name == photo.path for photo in photos)


@pytest.mark.parametrize(
    ("folders", "message"),
    [
        ("train/Monarch|test/Monarch", "such as .*train"),
        ("train/Pieris rapae|valid/Pieris rapae", "such as .*train"),
        ("train/0|train/1", "such as .*train"),
        ("data/train/Pieris rapae|data/test/Pieris rapae", "such as .*train"),
        ("Whites/Cabbage white|Whites/Pine white|Blues/Adonis", "Cannot tell whether .*Blues"),
        ("Whites/Cabbage white|Whites/Pine white|Monarch|Atala", "Cannot tell whether .*Whites"),
        ("Whites|Whites/Cabbage white|Whites/Pine white|Monarch", "Cannot tell whether .*Whites"),
        ("photos/Monarch|photos/Viceroy", "Monarch, Viceroy"),
        ("Genus1/species1|Genus1/species2|Genus2/species3", "Cannot tell"),
        (".", "no subfolder"),
    ],
)
def test_a_doubtful_layout_says_what_was_found(tmp_path, folders, message):
    with pytest.raises(InputError, match=message):
        read_labelled(collection(tmp_path, *folders.split("|")))


def test_both_spellings_of_an_accent_are_one_species(tmp_path):
    assert species(collection(tmp_path, "Érèbe", unicodedata.normalize("NFD", "Érèbe"))) == ["Érèbe"]


def test_an_empty_folder_and_loose_photos_are_named(tmp_path, caplog):
    (collection(tmp_path, "Monarch", ".") / "Viceroy").mkdir()
    assert species(tmp_path) == ["Monarch"]
    assert "Viceroy holds no photos" in caplog.text
    assert "no species folder" in caplog.text


def test_a_photo_linked_under_two_species_shows_under_both(tmp_path):
    collection(tmp_path, "Monarch", "Viceroy")
    (tmp_path / "Viceroy/link.jpg").symlink_to("../Monarch/0.jpg")
    (tmp_path / "Viceroy/loop").symlink_to("..")
    names = [photo.name for photo in read_labelled(tmp_path)]
    assert names == ["Monarch/0.jpg", "Viceroy/1.jpg", "Viceroy/link.jpg"]


@pytest.mark.parametrize(
    "text",
    [
        "path,species\na/0.jpg,Pieris rapae\nb/1.jpg,Érèbe\n",
        "\ufeffMy moths;\r\n;\r\nPath;Species \r\na\\0.jpg; Pieris  rapae\r\n;\r\nb\\1.jpg;Érèbe\r\n",
        "scientific_name\tFile name\nPieris rapae\t./a/0.jpg\nÉrèbe\tb/1.jpg\n",
        "path,genus,species\na/0.jpg,Pieris,rapae\nb/1.jpg,,Érèbe\nb/1.jpg,,Érèbe\nb/2.jpg,,\n",
        "path,species,scientificName\na/0.jpg,Pieris rapae,x\nb/1.jpg,Érèbe,y\n",
    ],
)
def test_a_csv_as_people_save_it(tmp_path, text):
    file = collection(tmp_path, "a", "b") / "references.csv"
    file.write_bytes(text.encode())
    assert [(photo.path, photo.name, photo.species, photo.genus) for photo in read_labelled(file)] == [
        (tmp_path / "a/0.jpg", "a/0.jpg", "Pieris rapae", "Pieris"),
        (tmp_path / "b/1.jpg", "b/1.jpg", "Érèbe", None),
    ]


def test_names_are_distinct_and_never_absolute(tmp_path):
    file = collection(tmp_path, "2025/moths", "2026/moths", "lists") / "lists/references.csv"
    (tmp_path / "2026/moths/0.jpg").touch()
    file.write_text(f"path,species,group\n{tmp_path}/2025/moths/0.jpg,a,7\n../2026/moths/0.jpg,A,\n")
    assert [(photo.name, photo.species, photo.group) for photo in read_labelled(file)] == [
        ("moths/0.jpg", "a", "7"),
        ("moths/0.jpg (2)", "a", None),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("path,species\n", "no photos"),
        ("path,species\nx.jpg,a\n", "relative to the CSV"),
        ("a,b\n", "no header"),
    ],
)
def test_an_unusable_csv_names_the_cause(tmp_path, text, message):
    (tmp_path / "references.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_labelled(tmp_path / "references.csv")
