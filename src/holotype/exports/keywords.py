"""Merging keywords into an XMP document, and leaving all else in it alone."""

from collections.abc import Iterable
from typing import Any

from lxml import etree

from holotype.exports.job import xml_text

_NAMESPACES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "dc": "http://purl.org/dc/elements/1.1/",
    "lr": "http://ns.adobe.com/lightroom/1.0/",
    "digiKam": "http://www.digikam.org/ns/1.0/",
    "holotype": "urn:holotype:xmp:1/",
}
_RECORD = "holotype:added"
"""The keywords that we added. Only those are taken out, and one that a person deleted is not put back."""

BLANK = f"""<x:xmpmeta xmlns:x="adobe:ns:meta/">
<rdf:RDF xmlns:rdf="{_NAMESPACES["rdf"]}"/>
</x:xmpmeta>""".encode()

type Element = Any


def with_keywords(document: bytes, species: Iterable[str]) -> bytes:
    """`document` with our keywords brought up to date. Raises ValueError if that cannot be done safely."""
    try:
        tree = etree.fromstring(
            document, etree.XMLParser(resolve_entities=False, huge_tree=True)
        ).getroottree()
    except etree.XMLSyntaxError as error:
        raise ValueError("it is not well-formed XML") from error
    rdf = next(tree.iter(_tag("rdf:RDF")), None)
    if rdf is None or tree.docinfo.doctype:
        raise ValueError("it is not XMP")

    wanted = {keyword for name in species for keyword in _keywords(xml_text(name))}
    added = {tuple(item.text.split("=", 1)) for item in _items(rdf, _RECORD) if item.text}
    before = etree.tostring(tree)
    for field, text in sorted(_ours_only(added) - wanted):
        _remove(rdf, field, text)
        _remove(rdf, _RECORD, f"{field}={text}")
    for field, text in sorted(wanted - added):
        if all(item.text != text for item in _items(rdf, field)):
            _append(rdf, field, text)
            _append(rdf, _RECORD, f"{field}={text}")
    return document if etree.tostring(tree) == before else etree.tostring(tree, encoding="utf-8") + b"\n"


def _keywords(species: str) -> list[tuple[str, str]]:
    """Flat for all programs, and under "Species" for Lightroom and darktable, then for digiKam."""
    return [
        ("dc:subject", species),
        ("lr:hierarchicalSubject", f"Species|{species.replace('|', '¦')}"),
        ("digiKam:TagsList", f"Species/{species.replace('/', '∕')}"),
    ]


def _ours_only(added: set[tuple[str, ...]]) -> set[tuple[str, ...]]:
    fields = [field for field, _ in _keywords("")]
    return {keyword for keyword in added if len(keyword) == 2 and keyword[0] in fields}


def _tag(name: str) -> str:
    prefix, local = name.split(":")
    return f"{{{_NAMESPACES[prefix]}}}{local}"


def _items(rdf: Element, field: str) -> list[Element]:
    return rdf.findall(f"rdf:Description/{field}/*/rdf:li", _NAMESPACES)


def _remove(rdf: Element, field: str, text: str) -> None:
    for item in _items(rdf, field):
        if item.text == text:
            item.getparent().remove(item)


def _append(rdf: Element, field: str, text: str) -> None:
    if rdf.xpath(f"rdf:Description[@{field} or {field}[not(*)]]", namespaces=_NAMESPACES):
        raise ValueError(f"its {field} is not a list")
    listing = rdf.find(f"rdf:Description/{field}/*", _NAMESPACES)
    if listing is None:
        description = rdf.find("rdf:Description", _NAMESPACES)
        if description is None:
            description = etree.SubElement(rdf, _tag("rdf:Description"), {_tag("rdf:about"): ""})
        prefix = field.split(":")[0]
        holder = etree.SubElement(description, _tag(field), nsmap={prefix: _NAMESPACES[prefix]})
        holder.tail = "\n"
        listing = etree.SubElement(holder, _tag("rdf:Seq" if prefix == "digiKam" else "rdf:Bag"))
    etree.SubElement(listing, _tag("rdf:li")).text = text
