"""The `sources` and `collect` sections of params.yaml."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from cldiff.settings import Section, within

Split = Literal["train", "val", "test"]
HTTP = r"^https?://[^/\s]+"


@dataclass(frozen=True, kw_only=True)
class CollectSettings(Section):
    contact: str | None = within(pattern=r"^[ -~]+$")
    gap: float = within(ge=0)
    timeout: float = within(gt=0)
    retries: int = within(ge=0, le=20)
    longest_wait: float = within(ge=0)
    recheck_days: float = within(ge=0)
    max_reply_mb: float = within(gt=0)
    max_image_mb: float = within(gt=0)
    max_archive_mb: float = within(gt=0)
    max_megapixels: float = within(gt=0)
    private_hosts: list[str]
    nonstrict_hosts: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Common(Section):
    limit: int | None = within(ge=1, default=None)
    """The most works to take."""
    split: Split | None = None
    """The split of every image that names none."""
    rights: str = ""
    """The rights of every image that states none."""


@dataclass(frozen=True, kw_only=True)
class Sample(Common):
    kind: Literal["sample"]
    count: int = within(ge=1, le=10_000, default=12)
    size: int = within(ge=64, le=4096, default=640)
    seed: int = within(ge=0, default=0)


@dataclass(frozen=True, kw_only=True)
class Folder(Common):
    kind: Literal["folder"]
    path: Path
    table: Path | None = None
    """Relative to the folder."""


@dataclass(frozen=True, kw_only=True)
class Archive(Common):
    kind: Literal["archive"]
    path: Path | None = None
    url: str | list[str] | None = None
    credit: str = ""

    def __post_init__(self) -> None:
        if bool(self.path) == bool(self.url):
            raise ValueError("an archive needs either `path` or `url`")
        _check_urls(urls(self))


@dataclass(frozen=True, kw_only=True)
class Museum(Common):
    query: str = "landscape"
    views: int | None = within(ge=1, default=None)
    """The most images to take of one object."""


@dataclass(frozen=True, kw_only=True)
class Smithsonian(Museum):
    kind: Literal["smithsonian"]
    url: str = within(
        pattern=HTTP, default="https://smithsonian-open-access.s3-us-west-2.amazonaws.com/metadata/edan/index.txt"
    )


@dataclass(frozen=True, kw_only=True)
class SmithsonianApi(Museum):
    kind: Literal["smithsonian_api"]
    url: str = within(pattern=HTTP, default="https://api.si.edu/openaccess/api/v1.0")


@dataclass(frozen=True, kw_only=True)
class Harvard(Museum):
    kind: Literal["harvard"]
    url: str = within(pattern=HTTP, default="https://api.harvardartmuseums.org")
    accept_terms: Literal[True]


@dataclass(frozen=True, kw_only=True)
class Princeton(Museum):
    kind: Literal["princeton"]
    url: str = within(pattern=HTTP, default="https://data.artmuseum.princeton.edu")
    accept_unlicensed: Literal[True]


@dataclass(frozen=True, kw_only=True)
class Met(Museum):
    kind: Literal["met"]
    url: str = within(pattern=HTTP, default="https://collectionapi.metmuseum.org/public/collection")


@dataclass(frozen=True, kw_only=True)
class Cleveland(Museum):
    kind: Literal["cleveland"]
    url: str = within(pattern=HTTP, default="https://openaccess-api.clevelandart.org/api")
    tiff: bool = False


@dataclass(frozen=True, kw_only=True)
class Wikimedia(Common):
    kind: Literal["wikimedia"]
    url: str = within(pattern=HTTP, default="https://commons.wikimedia.org/w/api.php")
    query: str = within(min_length=1, default="Chinese landscape painting filetype:bitmap")
    licences: tuple[str, ...] = within(min_length=1, default=("pd", "cc0"))


@dataclass(frozen=True, kw_only=True)
class Iiif(Common):
    kind: Literal["iiif"]
    url: str | list[str]
    views: int | None = within(ge=1, default=None)
    accept_unlicensed: bool = False

    def __post_init__(self) -> None:
        _check_urls(urls(self) or [""])


@dataclass(frozen=True, kw_only=True)
class Gallery(Common):
    kind: Literal["gallery"]
    url: str = within(pattern=HTTP)
    pages: int = within(ge=1, default=50)
    follow: str | None = None
    """A CSS selector for the links to each work's own page."""
    accept_unlicensed: Literal[True]

    def __post_init__(self) -> None:
        import soupsieve

        try:
            soupsieve.compile(self.follow or "a")
        except soupsieve.SelectorSyntaxError:
            raise ValueError(f"`follow` is not a CSS selector: {self.follow!r}") from None


@dataclass(frozen=True, kw_only=True)
class Baidu(Common):
    kind: Literal["baidu"]
    url: str = within(pattern=HTTP, default="https://image.baidu.com/search/acjson")
    query: str = within(min_length=1, default="山水画")
    accept_unlicensed: Literal[True]


Source = (
    Sample
    | Folder
    | Archive
    | Smithsonian
    | SmithsonianApi
    | Harvard
    | Princeton
    | Met
    | Cleveland
    | Wikimedia
    | Iiif
    | Gallery
    | Baidu
)


def urls(source: Source) -> list[str]:
    """The addresses that the settings give. A source on this machine has none."""
    url = getattr(source, "url", None) or []
    return [url] if isinstance(url, str) else url


def _check_urls(addresses: list[str]) -> None:
    if not all(re.match(HTTP, url) for url in addresses):
        raise ValueError("`url` must start with http:// or https://")


def local_inputs(source: Source) -> tuple[Path | None, Path | None]:
    """The folder or zip file that a source reads on this machine, and the table that its settings name."""
    if not isinstance(source, Folder | Archive) or source.path is None:
        return None, None
    path = source.path.expanduser()
    return path, path / source.table.expanduser() if isinstance(source, Folder) and source.table else None
