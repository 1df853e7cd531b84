"""The works that file names plainly spell out, where no table or museum states one."""

import re
import unicodedata
from collections.abc import Collection

from cldiff.collect.table import SPLITS
from cldiff.images.folders import IMAGE_SUFFIXES

NUMERAL = r"[\d〇零一二三四五六七八九十廿]+"
PARTS = [
    re.compile(pattern)
    for pattern in (
        # title-leaf-1, title_section_B, title (detail)
        r"(.*?)(?:leaf[\W_]*\d|(?<![a-z])(?:leaf|folio|section|part|panel|detail)(?:[\W_]*\d|[\W_]+(?:[a-z]|[ivx]+)(?![a-z])))",
        r"(.+?)[\W_](?:detail|recto|verso)[\W_]*$",
        # 山水册之一, 山水册第3开, 山水册页05, 早春图局部
        rf"(.+?)(?:[之其]{NUMERAL}|第{NUMERAL}[开開页頁幅段帧幀]|局部|(?<=[册冊])[页頁]?[\W_]*{NUMERAL})",
        # title-album-03, album2-page-3
        r"(.*album(?:[\W_]*\d+)?)[\W_]+(?:page[\W_]*)?\d+$",
        # A catalogue number and a leaf: d001430-2
        r"(.*(?<![a-z])[a-z]{1,3}\d{5,7})[-_](?:0|[1-9]\d?)$",
        # An inventory number that is no year, and a leaf: A123.1, B69D52.2
        r"((?:.*[^\d.])?(?:\d+[a-z]+\d+|(?!(?:18|19|20)\d\d\.)\d{3,}))\.\d{1,3}$",
    )
]
"""Each finds the title in the name of a part."""
ACCESSION = re.compile(r"(?<![a-z\d.])([a-z]{0,4}\d{2,4}\.(?!0\d\.)\d+)(?:\.\d{1,3}(?!\d)|[a-z](?![a-z\d]))")
"""The year and number of 1979.27.1 or 1953.126a. Without the leaf, 1953.126 and 1953.127 are different works."""
TIMESTAMP = re.compile(r"(19|20)\d\d([-._])(0?[1-9]|1[0-2])\2(0?[1-9]|[12]\d|3[01])\D{1,4}\d\d")


def is_file_name(work_id: str) -> bool:
    """Such an id passes to another picture when files are renamed."""
    return f".{work_id.rpartition('.')[2].lower()}" in IMAGE_SUFFIXES


def albums(work_ids: Collection[str]) -> dict[str, str]:
    """The album or scroll of each id that is the file name of one of its parts, or of the whole."""
    names = {work_id: _split(work_id) for work_id in work_ids if is_file_name(work_id)}
    found = {work_id: album for work_id, name in names.items() if (album := _album(*name))}
    known = set(found.values())
    return {work_id: whole for work_id, name in names.items() if (whole := _join(*name)) in known} | found


def _split(work_id: str) -> tuple[str, list[str], str]:
    """The source, the folders less one that names a side of the split, and the stem."""
    source, _, path = work_id.rpartition(".")[0].partition(":")
    *folders, stem = unicodedata.normalize("NFKC", path).casefold().split("/")
    return source, folders[1:] if folders and folders[0] in SPLITS else folders, stem


def _join(source: str, folders: list[str], title: str) -> str | None:
    path = "/".join(filter(None, [*folders, "-".join(re.findall(r"[^\W_]+(?:\.\d+)*", title))]))
    return f"{source}:{path}" if path else None


def _album(source: str, folders: list[str], stem: str) -> str | None:
    if not TIMESTAMP.search(stem) and (number := ACCESSION.search(stem)):
        return _join(source, [], number[1])
    part = next(filter(None, (pattern.match(stem) for pattern in PARTS)), None)
    return part and _join(source, folders, part[1])
