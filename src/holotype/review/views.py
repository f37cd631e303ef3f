"""What the page is told, as JSON."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from holotype.identifier.result import Result
from holotype.review.entry import Entry, Kind
from holotype.review.gallery import Gallery
from holotype.review.queue import frames_of
from holotype.review.review import Review

type Json = dict[str, Any]


def summary(review: Review, notices: Sequence[str]) -> Json:
    entries, teacher = review.sheet.entries, review.scores.teacher
    kinds = Counter(entry.kind for entry in entries)
    labels = Counter((entry.label, entry.kind) for entry in entries)
    return {
        "table": review.sheet.table.name,
        "counts": {kind: kinds[kind] for kind in Kind},
        "species": [
            {"name": name, "counts": {kind: labels[name, kind] for kind in Kind}} for name in review.species
        ],
        "lessons": len(teacher.lessons) if teacher else None,
        "reading": review.scores.is_reading,
        "behind": review.scores.behind,
        "notices": notices,
    }


def cards(review: Review, gallery: Gallery, shown: Sequence[Entry]) -> list[Json]:
    bursts = frames_of(shown, review.sheet.entries)
    return [_card(review, gallery, entry, frames) for entry, frames in zip(shown, bursts, strict=True)]


def candidates(gallery: Gallery, result: Result) -> list[Json]:
    return [
        {
            "species": candidate.species,
            "probability": candidate.probability,
            "references": gallery.keys(candidate.species, first=result.nearest_reference),
        }
        for candidate in result.candidates
    ]


def _card(review: Review, gallery: Gallery, entry: Entry, frames: Sequence[Entry]) -> Json:
    row = entry.row
    others = [each for each in review.sheet.of_photo(row.photo) if each.row.name == row.name]
    return {
        **_frame(entry),
        "burst": entry.burst,
        "verdict": row.decision and row.decision.verdict,
        "genus": row.genus,
        "size": row.size,
        "box": row.box,
        "takenAt": row.metadata.taken_at and row.metadata.taken_at.isoformat(" "),
        "error": row.result.error,
        "candidates": candidates(gallery, row.result),
        "frames": [_frame(frame) for frame in frames],
        "others": [{**_frame(each), "box": each.row.box} for each in others if each.id != entry.id],
    }


def _frame(entry: Entry) -> Json:
    return {
        "id": entry.id,
        "stamp": entry.stamp,
        "name": entry.row.name,
        "kind": entry.kind,
        "label": entry.label,
    }
