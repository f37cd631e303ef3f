"""Saving a run: the table and its project, whole or not at all, with every decision kept."""

import logging
from collections.abc import Iterable, Iterator
from itertools import count
from pathlib import Path

from holotype.errors import InputError
from holotype.files import AnyPath, check_writable, path_exists, replacing, sha256_of, standard_output
from holotype.identifier.result import Result
from holotype.progress import Progress, silent
from holotype.results.database import project_file
from holotype.results.edits import has_changed, take_edits
from holotype.results.project import Project
from holotype.results.row import Row, key_of_name
from holotype.results.table import name_in, signature_of, write_rows

log = logging.getLogger(__name__)


def check_output(out: Path) -> None:
    """Refuse, before the work starts, a place where the table cannot be saved or would destroy something."""
    if out.exists() and not (out.is_file() or out.is_dir()):
        raise InputError(f"{out} is not an ordinary file. Leave out -o to write to standard output.")
    if out.suffix.lower() != ".csv" and not out.is_dir():
        raise InputError(f"The table is a CSV file. Choose another name than {out}: one that ends in .csv.")
    check_writable(out)
    check_writable(project_file(out))
    with Project.snapshot(out) as project:
        try:
            take_edits(project)
        except InputError as error:
            raise InputError(
                f"{out} exists and cannot be read as a results table, so it is left as it is. "
                f"Choose another name, or mend it.\n{error}"
            ) from error


def save_results(out: AnyPath, results: Iterable[Result], identifier: bytes | None = None) -> Path:
    """Write the table and its project, and return where the table is: not at `out`, if that became locked.

    `identifier` is `Identifier.to_bytes()`. Without it, decisions in the review page do not teach.
    No file is touched until the last result has arrived.
    """
    out = Path(out)
    with Project.draft(out) as run:
        _collect(run, results)
        run.set("identifier", identifier)
        with Project.open(out) as project:
            try:
                take_edits(project)
                project.commit()
                check_writable(out)
                _install(run, project)
                return out
            except (InputError, PermissionError) as error:
                project.roll_back()
                other = _free_name(out)
                with Project.open(other) as spare:
                    project.copy_to(spare)
                    _install(run, spare)
                log.warning("%s\nThe results are saved as %s instead.", error, other)
                return other


def print_results(results: Iterable[Result]) -> None:
    """Write the table to standard output, with paths relative to the working folder."""
    with Project.draft(Path("results.csv")) as run:
        _collect(run, results)
        with standard_output("utf-8-sig") as stream:
            write_rows(stream, run.rows())


def write_out(project: Project, progress: Progress = silent) -> frozenset[str]:
    """Write the table from the project, after `take_edits`. Return the decided photos that are in it."""
    persons_lines, decided = [], set()

    def watched(rows: Iterable[Row]) -> Iterator[Row]:
        for row in progress(rows, "Writing the table", None):
            if row.decision:
                persons_lines.append(signature_of(row))
                decided.add(row.photo)
            yield row

    with replacing(project.table) as draft:
        with draft.open("w", encoding="utf-8-sig", errors="surrogateescape", newline="") as stream:
            write_rows(stream, watched(project.rows()), project.own_columns)
        if has_changed(project):
            raise InputError(f"{project.table} was saved by another program just now.")
        # Both files are now on disk but for a rename, so a full disk stops both or neither.
        project.set("table_digest", sha256_of(draft))
        project.commit()
    # Only once the table has them: after a crash, its older lines must not look newly typed.
    project.remember_lines(persons_lines)
    project.commit()
    return frozenset(decided)


def _collect(run: Project, results: Iterable[Result]) -> None:
    folder = run.table.absolute().parent
    for result in results:
        if result.path is None:
            raise InputError("A table needs photos that are files, and one result is of an image in memory.")
        run.add_result(name_in(folder, result.path.absolute()), result)


def _install(run: Project, project: Project) -> None:
    _follow_retagged_photos(run, project)
    project.take_results_of(run)
    project.take_setting_of(run, "identifier")
    project.revise()
    if absent := project.decided_photos() - write_out(project):
        log.warning(
            "Decisions on %d photo(s) that are not in this run are kept in %s, for when they are back.",
            len(absent),
            project_file(project.table).name,
        )


def _follow_retagged_photos(run: Project, project: Project) -> None:
    """A photo library that writes a keyword changes the file but not the picture, so decisions still hold.

    So do those on a file that could not be read before.
    """
    marked = project.decided_photos() | project.noted_photos()
    if not marked:
        return
    followed, present = set(), set()
    for new in run.rows():
        if new.photo in marked:
            present.add(new.photo)
        elif (old := _earlier_key(new, project)) in marked:
            project.copy_marks(old, new.photo)
            followed.add(old)
    for photo in followed - present:
        project.drop_marks(photo)


def _earlier_key(new: Row, project: Project) -> str:
    for old in project.rows_of(new.name, unlisted_too=True):
        if _is_same_image(old.result, new.result):
            return old.photo
    return key_of_name(new.name)


def _is_same_image(old: Result, new: Result) -> bool:
    """Compare fingerprints, which releases of Pillow round differently by up to one grey level.

    Two frames of a fixed camera can be as close, so that tolerance applies only at equal capture times.
    """
    if not (old.fingerprint and new.fingerprint) or old.size != new.size:
        return False
    tolerance = 1 if new.metadata.taken_at and new.metadata.taken_at == old.metadata.taken_at else 0
    return all(abs(a - b) <= tolerance for a, b in zip(old.fingerprint, new.fingerprint, strict=True))


def _free_name(out: Path) -> Path:
    names = (out.with_stem(f"{out.stem}-{number}") for number in count(2))
    return next(name for name in names if not path_exists(name) and not path_exists(project_file(name)))
