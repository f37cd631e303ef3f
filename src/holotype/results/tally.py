"""Counting results as they pass, for the summary that ends a run."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from holotype.identifier.result import Result, Status

_MOST_SPECIES = 12
_MOST_ERRORS = 3


@dataclass
class Tally:
    statuses: Counter[Status] = field(default_factory=Counter)
    species: Counter[str] = field(default_factory=Counter)
    first_errors: list[Result] = field(default_factory=list)

    def count(self, results: Iterable[Result]) -> Iterator[Result]:
        for result in results:
            self.statuses[result.status] += 1
            if result.species:
                self.species[result.species] += 1
            if result.error and len(self.first_errors) < _MOST_ERRORS:
                self.first_errors.append(result)
            yield result

    def lines(self) -> Iterator[str]:
        for status in Status:
            yield f"{self.statuses[status]:>8,}  {status}"
            if status is Status.IDENTIFIED:
                for name, count in self.species.most_common(_MOST_SPECIES):
                    yield f"{count:>16,}  {name}"
                if (more := len(self.species) - _MOST_SPECIES) > 0:
                    yield f"{'':>16}  and {more:,} more species"
        for result in self.first_errors:
            yield f"{'':>10}{result.path}: {result.error}"
