"""The images in zip files, on this machine or at URLs."""

import re
import shutil
import zipfile
import zlib
from pathlib import Path, PurePosixPath

from cldiff.collect.client import Client
from cldiff.collect.listing import each
from cldiff.collect.records import Found, Record, Skipped, Unusable
from cldiff.collect.settings import HTTP, Archive, CollectSettings, urls
from cldiff.collect.text import decoded
from cldiff.images.folders import is_hidden, is_image

MAX_MEMBERS = 200_000
ARCHIVES = (".zip", ".7z", ".rar", ".tar", ".tgz", ".tar.gz")
UTF8_NAME = 0x800
"""The flag of a member whose name is known to be UTF-8."""


def find(source: Archive, client: Client) -> Found:
    def members(location: str) -> Found:
        with open_archive(location, client) as archive:
            for name in archive.namelist():
                key, path = f"{location}!{name}" if source.url else name, name.replace("\\", "/")
                if name.lower().endswith(ARCHIVES) and not is_hidden(path):
                    yield Skipped(key, "an archive within an archive; unpack it, or make it a source of its own")
                elif is_image(path):
                    member = archive.getinfo(name)
                    yield Record(
                        id=key,
                        work=key,
                        via="zip",
                        location=location,
                        member=name,
                        version=f"{member.CRC:08x}-{member.file_size}",
                        title=PurePosixPath(path).stem,
                        credit=source.credit,
                        page_url=location,
                    )

    return each(urls(source), str, members) if source.url else members(str(source.path))


def open_archive(location: str, client: Client) -> zipfile.ZipFile:
    path = Path(location).expanduser()
    if re.match(HTTP, location):
        path = client.file(location, lambda part: _open(part, location, client.settings).close(), "max_archive_mb")
    return _open(path, location, client.settings)


def _open(path: Path, location: str, settings: CollectSettings) -> zipfile.ZipFile:
    try:
        with zipfile.ZipFile(path) as raw:
            names = [one.orig_filename.encode("cp437") for one in raw.infolist() if not one.flag_bits & UTF8_NAME]
        text = decoded(b"".join(names), "cp437")
        archive = zipfile.ZipFile(path, metadata_encoding=text.encoding if text else None)
    except (zipfile.BadZipFile, FileNotFoundError, IsADirectoryError, NotImplementedError):
        raise Unusable(f"{location} is not a readable zip file") from None
    except UnicodeError:
        raise Unusable(f"the names in {location} are in no one known encoding; unpack it to a folder") from None
    members = archive.infolist()
    if len(members) > MAX_MEMBERS or sum(member.file_size for member in members) > settings.max_archive_mb * 1e6:
        archive.close()
        raise Unusable(f"{location} unpacks to more than collect.max_archive_mb, or {MAX_MEMBERS} files")
    return archive


def extract(archive: zipfile.ZipFile, name: str, target: Path, settings: CollectSettings) -> None:
    try:
        member = archive.getinfo(name)
        if member.file_size > settings.max_image_mb * 1e6:
            raise Unusable(f"larger than collect.max_image_mb ({settings.max_image_mb:g} MB)")
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # The rest unpack without a bound.
            raise Unusable("compressed with another method than deflate")
        with archive.open(name) as packed, target.open("wb") as file:
            shutil.copyfileobj(packed, file)
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, RuntimeError):
        raise Unusable("damaged, encrypted or no longer in the archive") from None
