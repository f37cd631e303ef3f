"""A Darwin Core Archive, as GBIF takes it: one occurrence for each encounter."""

from collections import Counter
from dataclasses import astuple, fields
from datetime import date
from io import TextIOWrapper
from zipfile import ZIP_DEFLATED, ZipFile

from lxml import etree
from lxml.builder import E, ElementMaker

from holotype.errors import InputError
from holotype.exports.encounters import Burst, read_bursts
from holotype.exports.job import Job, Options, check_replaceable, xml_text
from holotype.exports.occurrences import Occurrence, occurrences
from holotype.files import replacing
from holotype.photos.tables import write_table
from holotype.plurals import counted

LICENCES = {
    "cc0": ("Public Domain (CC0 1.0)", "publicdomain/zero/1.0"),
    "cc-by": ("Creative Commons Attribution (CC-BY) 4.0 License", "licenses/by/4.0"),
    "cc-by-nc": ("Creative Commons Attribution Non Commercial (CC-BY-NC) 4.0 License", "licenses/by-nc/4.0"),
}

MARK = "Darwin Core Archive from Holotype"

_TERMS = [field.name for field in fields(Occurrence)]
_DWC = "http://rs.tdwg.org/dwc"
_EML = "eml://ecoinformatics.org/eml-2.1.1"
_XSI = "http://www.w3.org/2001/XMLSchema-instance"


def write(job: Job) -> list[str]:
    file = job.beside_table("-dwc.zip")
    check_replaceable(file, MARK)
    if job.options.licence and job.options.licence not in LICENCES:
        raise InputError(f"GBIF takes the licences {', '.join(LICENCES)}, and not “{job.options.licence}”.")

    bursts = read_bursts(job)
    found = occurrences(bursts, job.options)
    # Copies of a photo in two folders are one occurrence. If either must be coarsened, that one is kept.
    exact_first = sorted(found, key=lambda record: bool(record.dataGeneralizations))
    records = sorted({record.occurrenceID: record for record in exact_first}.values(), key=_by_date)

    with replacing(file) as draft, ZipFile(draft, "w", ZIP_DEFLATED) as archive:
        archive.comment = MARK.encode()
        archive.writestr("meta.xml", _serialised(_meta()))
        archive.writestr("eml.xml", _serialised(_eml(xml_text(job.table.stem), job.options)))
        with TextIOWrapper(archive.open("occurrence.csv", "w"), "utf-8", newline="") as stream:
            write_table(stream, _TERMS, map(astuple, records))

    notes = [f"Wrote {counted(len(records), 'occurrence')} to {file}."]
    notes += _left_out(bursts, copies=len(found) - len(records))
    notes += _positions(records)
    if wanted := _still_wanted(records, job.options):
        notes.append("GBIF will still want:" + "".join(f"\n  - {item}" for item in wanted))
    return notes


def _by_date(record: Occurrence) -> tuple[str, str]:
    """Not the table's order, which would show between which exact records a coarsened one was made."""
    return record.eventDate or "", record.occurrenceID


def _meta() -> etree._Element:
    make = ElementMaker(namespace=f"{_DWC}/text/", nsmap={None: f"{_DWC}/text/"})
    core = make.core(
        make.files(make.location("occurrence.csv")),
        make.id(index="0"),
        *(make.field(index=str(index), term=f"{_DWC}/terms/{term}") for index, term in enumerate(_TERMS)),
        rowType=f"{_DWC}/terms/Occurrence",
        encoding="UTF-8",
        fieldsTerminatedBy=",",
        fieldsEnclosedBy='"',
        linesTerminatedBy="\\r\\n",
        ignoreHeaderLines="1",
    )
    return make.archive(core, metadata="eml.xml")


def _eml(name: str, options: Options) -> etree._Element:
    """The dataset's description, in GBIF's profile of EML. What we were not told is left out, not made up."""

    def party(role: str) -> list[etree._Element]:
        address = [E.electronicMailAddress(xml_text(options.contact))] if options.contact else []
        return (
            [E(role, E.organizationName(xml_text(options.publisher)), *address)] if options.publisher else []
        )

    rights = []
    if options.licence:
        title, path = LICENCES[options.licence]
        link = E.ulink(E.citetitle(title), url=f"http://creativecommons.org/{path}/legalcode")
        rights = [E.intellectualRights(E.para("This work is licensed under ", link, "."))]
    dataset = E.dataset(
        E.title(f"Occurrences from photos: {name}"),
        *party("creator"),
        *party("metadataProvider"),
        E.pubDate(date.today().isoformat()),
        E.abstract(
            E.para("Organisms identified in photos with Holotype. A burst of photos is one occurrence.")
        ),
        *rights,
        *party("contact"),
    )
    schema = {f"{{{_XSI}}}schemaLocation": f"{_EML} http://rs.gbif.org/schema/eml-gbif-profile/1.1/eml.xsd"}
    make = ElementMaker(namespace=_EML, nsmap={"eml": _EML, "xsi": _XSI})
    return make.eml(dataset, schema, packageId=name, system="http://gbif.org", scope="system")


def _serialised(root: etree._Element) -> bytes:
    return etree.tostring(root, encoding="UTF-8", xml_declaration=True, pretty_print=True)


def _left_out(bursts: list[Burst], copies: int) -> list[str]:
    shots = [shot for burst in bursts for shot in burst.shots]
    reasons = Counter(status for shot in shots for status in shot.unresolved)
    reasons["with nothing there"] = sum(shot.empty for shot in shots)
    listed = ", ".join(f"{number:,} {reason}" for reason, number in reasons.most_common() if number)
    notes = [f"Left out {counted(reasons.total(), 'row')}: {listed}."] if listed else []
    if copies:
        notes.append(f"Left out {counted(copies, 'encounter')} whose photos are also in another folder.")
    return notes


def _positions(records: list[Occurrence]) -> list[str]:
    coarse = Counter(bool(record.dataGeneralizations) for record in records if record.geodeticDatum)
    if not coarse:
        return []
    return [f"Positions: {coarse[False]:,} exact, {coarse[True]:,} coarsened (--sensitive, --coarsen)."]


def _still_wanted(records: list[Occurrence], options: Options) -> list[str]:
    labels = sorted({record.verbatimIdentification for record in records if not record.scientificName})
    undated = sum(not record.eventDate for record in records)
    unplaced = sum(not record.geodeticDatum for record in records)
    examples = ", ".join(f"“{label}”" for label in labels[:3])
    needs = {
        f"scientific names for {counted(len(labels), 'label')}, such as {examples} (--names)": labels,
        f"dates for {counted(undated, 'occurrence')} (--sites)": undated,
        f"positions for {counted(unplaced, 'occurrence')}, which it recommends (--sites)": unplaced,
        "a publisher (--publisher)": not options.publisher,
        "an email address of the publisher (--contact)": not (options.publisher and options.contact),
        "a licence (--licence)": not options.licence,
    }
    return [need for need, is_missing in needs.items() if is_missing]
