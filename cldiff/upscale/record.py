"""The record, inside each result, of how it was made. A rerun reads it to know what is finished."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from cldiff.images import reading, xmp
from cldiff.upscale.pages import iiif

FORMAT = "1"
DECISIVE = {
    "SourceDigest": "source",
    "SourcePage": "page",
    "ModelDigest": "model",
    "Scale": "scale",
    "Region": "region",
    "Dpi": "dpi",
    "Texture": "texture",
    "Seed": "seed",
    "Encoding": "encoding",
}
"""All that decides a result. A model is known by its weights, so moving or renaming them redoes nothing."""
INVENTED = {
    "nothing": "Nothing is invented: the pixels are interpolated.",
    "detail": "No texture is drawn, but detail finer than the input's pixels is an estimate, not evidence.",
    "texture": "Fine detail and texture are invented by the model: plausible, but not evidence of the original.",
}
"""From least to most."""


def read(path: Path) -> dict[str, str]:
    """Empty for anything that is not a result, or that has a record in another format."""
    with suppress(*reading.FAULTS):
        if path.is_dir():
            packet = (path / iiif.METADATA).read_bytes()
        else:
            packet = reading.Page(reading.pages(path)[0]).metadata.xmp
        record = xmp.read_record(packet)
        if record.get("RecordFormat") == FORMAT:
            return record
    return {}


def differences(stored: Mapping[str, str], wanted: Mapping[str, str]) -> list[str]:
    """The settings in which two records differ. An address after a site's format is not one."""
    stored, wanted = ({**each, "Encoding": each.get("Encoding", "").split(" http")[0]} for each in (stored, wanted))
    return [name for key, name in DECISIVE.items() if stored.get(key) != wanted.get(key)]


def invented(now: str, packet: bytes) -> str:
    """The most that this step invents, or that any step did which made the file with this XMP."""
    earlier = [
        step.get("Invented") or ("texture" if step.get("Texture", "").strip("0.") else "detail")
        for step in xmp.read_history(packet)
    ]
    return next(each for each in reversed(INVENTED) if each in (now, *earlier))
