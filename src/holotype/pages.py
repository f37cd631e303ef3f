"""Writing a web page from a template, with users' text kept as text."""

from collections.abc import Callable, Mapping
from importlib.resources.abc import Traversable
from pathlib import Path

from jinja2 import Environment, StrictUndefined

from holotype.files import replacing


def write_page(
    path: Path,
    template: Traversable,
    filters: Mapping[str, Callable[..., str]] | None = None,
    **values: object,
) -> None:
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters.update(filters or {})
    page = environment.from_string(template.read_text(encoding="utf-8")).generate(values)
    with replacing(path) as draft, draft.open("w", encoding="utf-8", errors="backslashreplace") as stream:
        stream.writelines(page)
