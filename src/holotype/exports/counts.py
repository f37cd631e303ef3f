"""A table of how often each species was met, by folder and date."""

from collections import defaultdict
from dataclasses import astuple, dataclass

from holotype.exports.encounters import read_bursts
from holotype.exports.job import Job
from holotype.photos.tables import write_table
from holotype.plurals import counted

COLUMNS = ("folder", "date", "species", "photos", "encounters", "most_in_one_frame", "unresolved")
MARK = ",".join(COLUMNS)


@dataclass(slots=True)
class _Tally:
    photos: int = 0
    encounters: int = 0
    most_in_one_frame: int = 0
    unresolved: int = 0


def write(job: Job) -> list[str]:
    tallies: dict[tuple[str, str, str], _Tally] = defaultdict(_Tally)
    per_animal = False
    for burst in read_bursts(job):
        day = (burst.folder, burst.date or "")
        for encounter in burst.encounters():
            tally = tallies[*day, encounter.species]
            tally.photos += len(encounter.shots)
            tally.encounters += 1
            tally.most_in_one_frame = max(tally.most_in_one_frame, encounter.most_in_one_frame)
            per_animal |= encounter.is_per_animal
        # These go under no species, so that a guess never looks like a record.
        if unresolved := sum(len(shot.unresolved) for shot in burst.shots):
            tallies[*day, ""].unresolved += unresolved

    with job.text_output("utf-8-sig") as stream:
        write_table(stream, COLUMNS, ((*key, *astuple(tallies[key])) for key in sorted(tallies)))

    encounters = sum(tally.encounters for tally in tallies.values())
    unresolved = sum(tally.unresolved for tally in tallies.values())
    notes = [f"Counted {counted(encounters, 'encounter')}, and {counted(unresolved, 'unresolved row')}."]
    if encounters and not per_animal:
        notes.append("Each photo counts as one animal. To count several, identify with --each or --boxes.")
    return notes
