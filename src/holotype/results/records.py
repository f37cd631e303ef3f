"""Results and decisions as the JSON that the project file holds."""

import json
from base64 import b64decode, b64encode
from datetime import datetime
from pathlib import Path

from holotype.identifier.result import Candidate, Result, Status
from holotype.photos.box import Box
from holotype.photos.metadata import Metadata
from holotype.results.decision import Decision, Verdict


def dump_result(result: Result) -> str:
    """Everything but the path, which is kept relative to the table."""
    taken_at = result.metadata.taken_at
    record = {
        "status": result.status,
        "candidates": [(each.species, float(each.probability)) for each in result.candidates],
        "genus": result.genus,
        "novelty": None if result.novelty is None else float(result.novelty),
        "nearest_reference": result.nearest_reference,
        "box": result.box,
        "region": result.region,
        "taken_at": taken_at and taken_at.isoformat(),
        "place": (result.metadata.latitude, result.metadata.longitude),
        "digest": result.digest,
        "size": result.size,
        "fingerprint": b64encode(result.fingerprint or b"").decode(),
        "error": result.error,
    }
    return json.dumps(record, separators=(",", ":"), default=int)  # A box may hold NumPy's integers.


def load_result(text: str, path: Path) -> Result:
    record = json.loads(text)
    taken_at = record["taken_at"] and datetime.fromisoformat(record["taken_at"])
    return Result(
        path=path,
        status=Status(record["status"]),
        candidates=tuple(Candidate(*each) for each in record["candidates"]),
        genus=record["genus"],
        novelty=record["novelty"],
        nearest_reference=record["nearest_reference"],
        box=_box(record["box"]),
        region=_box(record["region"]),
        metadata=Metadata(taken_at, *record["place"]),
        digest=record["digest"],
        size=record["size"] and tuple(record["size"]),
        fingerprint=b64decode(record["fingerprint"]) or None,
        error=record["error"],
    )


def dump_decision(decision: Decision) -> str:
    return json.dumps({"verdict": decision.verdict, "species": decision.species, "box": decision.box})


def load_decision(text: str, region: str) -> Decision:
    record = json.loads(text)
    return Decision(Verdict(record["verdict"]), record["species"], _box(record["box"]), load_region(region))


def dump_region(region: Box | None) -> str:
    return json.dumps(region, default=int)


def load_region(text: str) -> Box | None:
    return _box(json.loads(text))


def _box(edges: list[int] | None) -> Box | None:
    return Box(*edges) if edges else None
