"""Which results a report shows, chosen as they pass so that memory stays flat."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from holotype.identifier.result import Result, Status

MOST_SHOWN = 1000
"""Results beyond this many are counted but not shown, which keeps a report to some 20 MB."""

DOUBTFUL_FIRST = (Status.UNCERTAIN, Status.UNKNOWN, Status.ERROR, Status.IDENTIFIED)

type Group = tuple[Status, str]


class Selection:
    """Past the limit, the largest group gives up its surest result, so that rare species stay in view."""

    def __init__(self) -> None:
        self.counts: Counter[Group] = Counter()
        """Of all results, by status and species."""
        self._groups: dict[Group, list[tuple[float, int, Result]]] = defaultdict(list)
        self._seen = 0

    def add(self, result: Result) -> None:
        group = (result.status, filed_under(result))
        self.counts[group] += 1
        self._seen += 1
        heapq.heappush(self._groups[group], (_doubt(result), -self._seen, result))
        if self._seen > MOST_SHOWN:
            heapq.heappop(max(self._groups.values(), key=len))

    def watch(self, results: Iterable[Result]) -> Iterator[Result]:
        for result in results:
            self.add(result)
            yield result

    def shown(self) -> list[Result]:
        """Doubtful first."""
        kept = sorted((entry for group in self._groups.values() for entry in group), reverse=True)
        return sorted((result for *_, result in kept), key=lambda each: DOUBTFUL_FIRST.index(each.status))


def filed_under(result: Result) -> str:
    has_guess = result.candidates and result.status in (Status.IDENTIFIED, Status.UNCERTAIN)
    return result.candidates[0].species if has_guess else ""


def _doubt(result: Result) -> float:
    if result.status is Status.UNKNOWN:
        return 1 - (result.novelty or 0)  # The least novel may yet be one of the species.
    return 1 - result.candidates[0].probability if result.candidates else 0
