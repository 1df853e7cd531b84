import io
import zipfile

import pytest

from cldiff.errors import CLDiffError
from tests.collect.servers import BLOCK_PAGE, Answer


def zipped(members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def packed(names, images, more=()):
    """With these bytes as names. zipfile itself writes only ASCII and UTF-8."""
    stand_ins = [str(n) * len(name) for n, name in enumerate(names)]
    data = zipped(dict(zip(stand_ins, images, strict=False)) | dict(more))
    for stand_in, name in zip(stand_ins, names, strict=True):
        data = data.replace(stand_in.encode(), name)
    return data


def test_member_names_choose_no_path(tmp_path, images, collect):
    members = {"../../a.jpg": images[0], f"{tmp_path}/b.JPG": images[1], "山水/c.jpg": images[2], "d.jpg": b"text"}
    members |= {"__MACOSX/._c.jpg": b"fork", "notes.txt": b"", "huge.png": bytes(2_000_000)}
    (tmp_path / "set.zip").write_bytes(zipped(members))
    got = collect({"kind": "archive", "path": tmp_path / "set.zip", "rights": "CC0", "split": "train"}, max_image_mb=1)
    assert sorted(got.images) == sorted(images[:3]) and {(r["rights"], r["split"]) for r in got.rows} == {
        ("CC0", "train")
    }
    assert list(got.skipped) == ["d.jpg", "huge.png"] and "max_image_mb" in got.skipped["huge.png"]
    assert all(len(file.stem) == 64 for file in tmp_path.rglob("*.[jJ][pP][gG]"))


@pytest.mark.parametrize(
    ("encoding", "title"),
    [("gbk", "早春图"), ("cp950", "許由洗耳圖"), ("utf-16", "早春图"), ("utf-8", "早春图"), ("cp437", "Café")],
)
def test_names_in_the_encoding_of_the_system_that_packed_them(encoding, title, tmp_path, images, collect):
    names = [f"set/{title}{n}.jpg".encode(encoding) for n in range(3)]
    (tmp_path / "set.zip").write_bytes(packed(names, images, {"松.jpg": images[3]}))
    got = collect({"kind": "archive", "path": tmp_path / "set.zip"})
    assert [row["title"] for row in got.rows] == [f"{title}0", f"{title}1", f"{title}2", "松"]
    assert got.images == images[:4]


def test_a_zip_from_chinese_windows(reference, collect):
    got = collect({"kind": "archive", "path": reference / "cases/names/gbk-names.zip"})
    assert [row["title"] for row in got.rows] == ["早春图0", "早春图1", "早春图2"]


def test_a_zip_within_a_zip_is_listed(tmp_path, images, collect):
    (tmp_path / "set.zip").write_bytes(zipped({"a.jpg": images[0], "more.ZIP": zipped({"b.jpg": images[1]})}))
    got = collect({"kind": "archive", "path": tmp_path / "set.zip"})
    assert got.images == images[:1] and "archive within an archive" in got.skipped["more.ZIP"]


def test_several_urls_are_each_downloaded_once_and_fail_apart(site, images, collect):
    urls = [site.add(f"/met-{n}.zip", zipped({"0.jpg": images[n], "1.jpg": images[n + 2]})) for n in range(2)]
    source = {"kind": "archive", "url": urls}
    site.faults["/met-0.zip"] = [Answer(404)]
    site.faults["/met-1.zip"] = [Answer(cut=1000)]
    got = collect(source)
    assert got.images == [images[1], images[3]] and "met-0.zip" in got.problem
    got = collect(source)
    assert got.problem is None and len({row["work"] for row in got.rows}) == 4
    assert [request.status for request in site.log] == [404, 200, 206, 200]


@pytest.mark.parametrize(
    ("content", "cause"),
    [(zipped({"a.png": bytes(2_000_000)}), "max_archive_mb"), (b"PK\3\4", "not a readable zip"), (BLOCK_PAGE, "")],
    ids=["bomb", "cut", "page"],
)
def test_a_bad_archive_names_the_cause(content, cause, site, tmp_path, collect):
    assert (cause or "web page") in collect(
        {"kind": "archive", "url": site.add("/a", content)}, max_archive_mb=1
    ).problem
    (tmp_path / "a.zip").write_bytes(content)
    with pytest.raises(CLDiffError, match=cause or "not a readable zip"):
        collect({"kind": "archive", "path": tmp_path / "a.zip"}, max_archive_mb=1)
