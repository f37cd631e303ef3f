import json
import subprocess

import pytest

from holotype.exports.formats import export_table

EDITED = """<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/">
 <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
  <rdf:Description rdf:about="" xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmp:Rating="4" xmp:Label="a&#xA;b"
    xmlns:crs="http://ns.adobe.com/camera-raw-settings/1.0/" crs:Exposure2012="+0.35">
   <crs:ToneCurvePV2012><rdf:Seq><rdf:li>0, 0</rdf:li><rdf:li>255, 9</rdf:li></rdf:Seq></crs:ToneCurvePV2012>
  </rdf:Description>
  <rdf:Description rdf:about="" xmlns:dc="http://purl.org/dc/elements/1.1/">
   <dc:subject><rdf:Bag><rdf:li>Été</rdf:li><rdf:li>Pieris rapae</rdf:li></rdf:Bag></dc:subject>
  </rdf:Description>
 </rdf:RDF>
</x:xmpmeta>
<?xpacket end="w"?>"""


def exiftool(file):
    done = subprocess.run(["exiftool", "-json", "-struct", "-XMP:all", "-Warning", file], capture_output=True)
    (tags,) = json.loads(done.stdout)
    assert "Warning" not in tags
    return tags


def sidecars(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*.xmp"))


def test_new_sidecars_carry_the_species_for_each_program(season):
    (season.folder / "wood/IMG_1.CR3").touch()
    export_table(season.table, "xmp")
    assert sidecars(season.folder / "wood") == [
        "IMG_1.CR3.xmp",
        "IMG_1.jpg.xmp",
        "IMG_1.xmp",
        "IMG_2.jpg.xmp",
    ]
    tags = exiftool(season.folder / "wood/IMG_1.xmp")
    assert tags["Subject"] == ["Pieris rapae"]
    assert tags["HierarchicalSubject"] == ["Species|Pieris rapae"]
    assert tags["TagsList"] == ["Species/Pieris rapae"]

    tags = exiftool(season.folder / "wood/IMG_2.jpg.xmp")
    assert tags["Subject"] == [season.awkward]
    assert tags["HierarchicalSubject"][0].count("|") == tags["TagsList"][0].count("/") == 1
    assert "updated 0 sidecars" in export_table(season.table, "xmp")[0]


def test_edits_are_kept_and_a_correction_takes_back_only_our_keywords(season):
    sidecar = season.write("wood/IMG_1.xmp", EDITED)
    before = exiftool(sidecar)
    export_table(season.table, "xmp")
    assert before.items() < exiftool(sidecar).items()

    subprocess.run(["exiftool", "-q", "-overwrite_original", "-Subject+=later", sidecar], check=True)
    season.type_species("wood/IMG_1.jpg", "Pieris napi")
    export_table(season.table, "xmp")
    after = exiftool(sidecar)
    assert after["Subject"] == ["Été", "Pieris rapae", "later", "Pieris napi"]
    assert after["HierarchicalSubject"] == ["Species|Pieris napi"]
    assert all(after[tag] == before[tag] for tag in ("Rating", "Label", "Exposure2012", "ToneCurvePV2012"))

    season.type_species("wood/IMG_1.jpg", "nothing")
    export_table(season.table, "xmp")
    assert exiftool(sidecar)["Subject"] == ["Été", "Pieris rapae", "later"]


def test_a_keyword_that_a_person_deleted_is_not_put_back(season):
    export_table(season.table, "xmp")
    sidecar = season.folder / "wood/IMG_1.jpg.xmp"
    subprocess.run(["exiftool", "-q", "-overwrite_original", "-Subject=", sidecar], check=True)
    export_table(season.table, "xmp")
    assert "Subject" not in exiftool(sidecar)


@pytest.mark.parametrize("text", [EDITED[:300], "<html/>", f'<!DOCTYPE x [<!ENTITY a "b">]>{EDITED}'])
def test_a_sidecar_that_is_not_understood_is_left_alone(season, caplog, text):
    sidecar = season.write("wood/IMG_1.jpg.xmp", text)
    assert "Could not update 1 sidecar." in export_table(season.table, "xmp")
    assert sidecar.read_text(encoding="utf-8") == text
    assert sidecar.name in caplog.text


def test_with_an_output_folder_nothing_is_written_beside_the_photos(season, tmp_path):
    season.write("wood/IMG_1.jpg.xmp", EDITED)
    before = season.files()
    export_table(season.table, "xmp", tmp_path / "out")
    assert season.files() == before
    assert len(sidecars(tmp_path / "out")) == 6
    assert exiftool(tmp_path / "out/wood/IMG_1.jpg.xmp")["Rating"] == 4


def test_a_sidecar_is_not_overwritten_when_stat_fails(season, fail_stat):
    sidecar = season.write("wood/IMG_1.jpg.xmp", EDITED)
    fail_stat(sidecar)
    with pytest.raises(OSError, match="Input/output error"):
        export_table(season.table, "xmp")
    assert sidecar.read_text(encoding="utf-8") == EDITED
