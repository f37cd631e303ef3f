from pathlib import PureWindowsPath
from urllib.parse import unquote

import pytest

from holotype.photos.find import is_system_name
from holotype.photos.folder_name import folder_name


@pytest.mark.parametrize(
    "species",
    ["sp?", "../x", "..", "C:\\x", "aux", "NUL.txt", "COM¹", "conin$", "Pieris sp.", "@eaDir", "%3F"],
)
def test_an_awkward_name_becomes_one_ordinary_folder(species):
    name = folder_name(species)
    assert unquote(name) == species
    assert PureWindowsPath(name).parts == (name,)
    assert not set(name) & set('<>:"|?*')
    assert not (
        name.endswith(".")
        or is_system_name(name)
        or name.split(".")[0].lower() in ("aux", "nul", "com¹", "conin$")
    )


def test_ordinary_names_stay_and_long_ones_stay_apart():
    assert folder_name("Papilio 鳳蝶") == "Papilio 鳳蝶"
    first, second = (folder_name("鳳" * 200 + end) for end in "ab")
    assert first != second
    assert len(first.encode()) < 255
