"""The record, inside each result, of how it was made. A rerun reads it to know what is finished."""

from contextlib import suppress
from pathlib import Path

from cldiff.images import reading, xmp
from cldiff.images.writing import IIIF_METADATA

FORMAT = "1"


def read(path: Path) -> dict[str, str]:
    """Empty for anything that is not a result, or that has a record in another format."""
    with suppress(*reading.FAULTS):
        if path.is_dir():
            packet = (path / IIIF_METADATA).read_bytes()
        else:
            packet = reading.Page(reading.pages(path)[0]).metadata.xmp
        record = xmp.read_record(packet)
        if record.get("RecordFormat") == FORMAT:
            return record
    return {}
