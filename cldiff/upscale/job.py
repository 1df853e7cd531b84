"""What is to be made of one picture: its size, its files and their records."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, cached_property
from importlib.metadata import version
from pathlib import Path

from cldiff.files import sha256
from cldiff.images.reading import Page
from cldiff.images.writing import Encoding
from cldiff.upscale import naming, record, sizes, uncertainty
from cldiff.upscale.models import Model
from cldiff.upscale.pages import compare
from cldiff.upscale.upscaler import Upscaler

Report = Callable[[float], None]
"""Gets the share of the work that is done. Whatever it raises stops the work, and leaves no partial file."""


@dataclass(frozen=True)
class Options:
    """Those of `cldiff upscale`, but the model's."""

    size: sizes.Size = field(default_factory=sizes.Size)
    texture: float | None = None
    seed: int = 0
    format: str | None = None
    quality: int | None = None
    iiif_url: str | None = None
    compare: bool = False
    uncertainty: bool = False
    overwrite: bool = False


class UpscaleJob:
    """Refuses at once what the page's header allows it to. It keeps no file open, since a batch has thousands."""

    def __init__(
        self, upscaler: Upscaler, page: Page, target: Path, encoding: Encoding, options: Options, address: str
    ) -> None:
        """`address` is where the result will be published, if it is a site."""
        page.check()
        self.place, self.target, self.encoding, self.address = page.place, target, encoding, address
        self.size = options.size
        scale, self.box = self.size.of(page.width, page.height, upscaler.scale)
        encoding.check(page, (self.box.width, self.box.height))
        self.upscaler = upscaler.at(scale)
        self.texture, self.seed = self.upscaler.resolve(options.texture, options.seed)
        self.invented = record.invented(self.upscaler.invents(self.texture), page.metadata.xmp)
        self.map = naming.map_path(target) if options.uncertainty else None
        self.map_encoding = Encoding("png") if encoding.format == "iiif" else encoding
        self.comparison = compare.page_path(target) if options.compare else None

    @property
    def images(self) -> list[Path]:
        return [self.target, self.map] if self.map else [self.target]

    def record(self, image: Path) -> dict[str, str]:
        """Of the result or of the map, which is the same for every texture."""
        if image == self.map:
            return self._record([self.upscaler.model], self.map_encoding, Map=uncertainty.LEGEND)
        passes = self.upscaler.models.passes(self.upscaler.scale, self.texture)
        return self._record(passes, self.encoding, Texture=self.texture, Seed=self.seed, Invented=self.invented)

    @cached_property
    def _digest(self) -> str:
        return sha256(self.place.path)

    def _record(self, passes: list[Model], encoding: Encoding, **others: object) -> dict[str, str]:
        values = {
            "RecordFormat": record.FORMAT,
            "Version": _version(),
            "Source": self.place.path.name,
            "SourceDigest": self._digest,
            "SourcePage": self.place.number + 1,
            "Region": self.size.region and sizes.region_text(self.size.region),
            "Model": ", ".join(dict.fromkeys(model.name for model in passes)),
            "ModelDigest": " ".join(dict.fromkeys(model.digest or model.name for model in passes)),
            "Scale": sizes.number_text(self.upscaler.scale),
            "Passes": " ".join(f"x{model.method.scale}" for model in passes),
            "Dpi": self.size.dpi and sizes.number_text(self.size.dpi),
            "Encoding": encoding,
        }
        return {key: naming.printable(value) for key, value in (values | others).items() if value is not None}


@cache
def _version() -> str:
    return version("cldiff")
