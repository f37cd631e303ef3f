"""The JSON files of a run. Each carries the version of its format."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from holotype.errors import InputError
from holotype.files import replacing

VERSION = 1


def write_document(path: Path, content: Mapping[str, object]) -> None:
    with replacing(path) as draft:
        draft.write_text(json.dumps({"version": VERSION, **content}, indent=1) + "\n", encoding="utf-8")


@contextmanager
def reading_document(path: Path, kind: str) -> Iterator[dict[str, Any]]:
    """Yield the content. If the block finds a field missing or mistyped, the error names the file."""
    try:
        content = json.loads(path.read_bytes())
        if not isinstance(content, dict):
            raise TypeError("it holds no JSON object")
        if (version := content.pop("version", VERSION)) != VERSION:
            raise InputError(f"{path} is in format {version}, and this Holotype reads {VERSION}. Upgrade it.")
        yield content
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except KeyError as error:
        raise InputError(f"{path} is not {kind}: it has no {error}.") from error
    except (ValueError, TypeError) as error:
        raise InputError(f"{path} is not {kind}: {error}.") from error
