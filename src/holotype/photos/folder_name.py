"""A species' name as the name of a folder, on any system."""

import hashlib
import ntpath
import os
import re

from holotype.photos.find import is_system_name

_FORBIDDEN = re.compile(r'[<>:"/\\|?*%\x00-\x1f]|[. ]\Z')
_MOST_BYTES = 150


def folder_name(species: str) -> str:
    """The name as typed, but with %3F for `?` and the like. No two species get the same one."""
    name = _FORBIDDEN.sub(lambda found: _escape(found[0]), species)
    if ntpath.isreserved(name) or is_system_name(name):
        name = _escape(name[0]) + name[1:].replace(".", _escape("."))
    if len(os.fsencode(name)) > _MOST_BYTES:
        name = f"{name[:32]}~{hashlib.sha256(os.fsencode(name)).hexdigest()[:12]}"
    return name


def _escape(character: str) -> str:
    return f"%{ord(character):02X}"
