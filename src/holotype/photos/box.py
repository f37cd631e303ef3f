"""A rectangle on the upright photo."""

from collections.abc import Iterable
from typing import NamedTuple


class Box(NamedTuple):
    """Pixels of the upright photo at full size. `right` and `bottom` are exclusive."""

    left: int
    top: int
    right: int
    bottom: int

    @property
    def width(self) -> int:
        return self.right - self.left

    @property
    def height(self) -> int:
        return self.bottom - self.top

    @property
    def area(self) -> int:
        return self.width * self.height

    def shared_area(self, other: Box) -> int:
        width = min(self.right, other.right) - max(self.left, other.left)
        height = min(self.bottom, other.bottom) - max(self.top, other.top)
        return max(width, 0) * max(height, 0)

    def iou(self, other: Box) -> float:
        """Intersection over union: 1 for the same box, 0 for boxes that do not touch."""
        shared = self.shared_area(other)
        return shared / (self.area + other.area - shared) if shared else 0.0

    def part(self, shares: Iterable[float]) -> Box:
        """The box whose left, top, right and bottom lie at these shares of this one. It is never empty."""
        left, top, right, bottom = map(float, shares)
        x, y = min(round(left * self.width), self.width - 1), min(round(top * self.height), self.height - 1)
        far_x, far_y = max(round(right * self.width), x + 1), max(round(bottom * self.height), y + 1)
        return Box(self.left + x, self.top + y, self.left + far_x, self.top + far_y)

    def shares_of(self, whole: Box) -> tuple[float, float, float, float]:
        """The inverse of `part`."""
        return (
            (self.left - whole.left) / whole.width,
            (self.top - whole.top) / whole.height,
            (self.right - whole.left) / whole.width,
            (self.bottom - whole.top) / whole.height,
        )

    def with_margin(self, margin: float, within: Box) -> Box:
        """Larger by the share `margin` and nearly square, as far as `within` allows."""
        shortest = 0.8 * max(self.width, self.height)
        across = round((max(self.width, shortest) * (1 + margin) - self.width) / 2)
        down = round((max(self.height, shortest) * (1 + margin) - self.height) / 2)
        return Box(
            max(self.left - across, within.left),
            max(self.top - down, within.top),
            min(self.right + across, within.right),
            min(self.bottom + down, within.bottom),
        )
