"""The fetch stage: store each listed image under its SHA-256."""

import time
from collections.abc import Callable
from pathlib import Path

from cldiff.collect.lanes import Lanes, stamp_of
from cldiff.collect.records import FORMAT, Record, Skipped, Tally, finish, object_of, read_rows, read_status
from cldiff.collect.settings import CollectSettings, Source, urls
from cldiff.files import read_json, write_json

FIELDS = ("id", "work", "split", "title", "artist", "date", "rights", "credit", "page_url")
NOT_TRIED = "not tried, because the source stopped"


def fetch(
    name: str,
    source: Source,
    settings: CollectSettings,
    records: Path,
    out: Path,
    cache: Path,
    report: Callable[[str], None] = lambda line: None,
) -> Tally:
    """Bring `out` up to the records. An image that a service no longer gives keeps the copy already there."""
    status = read_status(records)
    listed = [Record(**row) for row in read_rows(records / "records.jsonl")]
    lanes = Lanes(source, settings, out, cache, report, len(listed))
    if not status["blocked"]:
        # What failed most lately goes last, so that images which are always refused cannot hold up the rest.
        log = cache / f"v{FORMAT}" / "failures" / f"{name}.json"
        failed_at = read_json(log) if log.exists() else {}
        lanes.run(sorted(listed, key=lambda record: failed_at.get(record.id, 0)))
        write_json(log, failed_at | dict.fromkeys(lanes.failures, time.time()))

    rows, skipped = {}, [Skipped(**row) for row in read_rows(records / "skipped.jsonl")]
    for record in listed:
        result, before = lanes.results.get(record.id, Skipped(record.id, NOT_TRIED)), lanes.earlier.get(record.id)
        described = {"source": name} | {field: getattr(record, field) for field in FIELDS}
        if isinstance(result, str):
            rows[record.id] = {"file": result, "sha256": Path(result).stem, "stamp": stamp_of(record)} | described
        elif before and urls(source):
            rows[record.id] = before | described
        else:
            skipped.append(result)
    if status["problem"] and urls(source):
        # The records themselves may have been lost, as in a clone that pulled only the originals.
        known = set(map(object_of, [*rows, *status["refused"]]))
        rows |= {key: row for key, row in lanes.earlier.items() if object_of(key) not in known}

    problems = [status["problem"]]
    if lanes.failures:
        missing = sum(not isinstance(lanes.results.get(record.id), str) for record in listed)
        problems.append(f"{missing} of {len(listed)} images were not fetched: {min(lanes.failures.values())}")
    elif listed and not rows and not status["problem"]:
        problems.append(f"none of its images is usable; {skipped[-1].id}: {skipped[-1].reason}")
    tally = finish(out / "index.jsonl", [*rows.values()], skipped, "; ".join(filter(None, problems)) or None)
    keep = {"index.jsonl", "skipped.jsonl", "status.json", *(row["file"] for row in rows.values())}
    for stray in set(out.iterdir()) - {out / file for file in keep}:
        if stray.is_file():
            stray.unlink()
    return tally
