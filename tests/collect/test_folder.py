import io
import os
import sys
import unicodedata

import pytest
from PIL import Image

from cldiff.collect.settings import Folder
from cldiff.collect.sources.folder import find
from cldiff.errors import CLDiffError
from tests.collect.servers import picture

TABLE = (
    'file,work,split,title\nleaves/a.jpg,album,test,"Pines, mist; 松"\nleaves/b.jpg,album,test,Rocks\né.jpg,,train,\n'
)
EXPECTED = [("one:album", "test", "Pines, mist; 松"), ("one:album", "test", "Rocks"), ("one:é.jpg", "train", "é")]


@pytest.fixture
def folder(tmp_path, images):
    (tmp_path / "scans/leaves").mkdir(parents=True)
    for name, image in zip(["leaves/a.jpg", "leaves/b.jpg", "é.jpg"], images, strict=False):
        (tmp_path / "scans" / name).write_bytes(image)
    return tmp_path / "scans"


@pytest.fixture
def read(folder, collect):
    def read(text=None, **source):
        if text is not None:
            (folder / "List.CSV").write_bytes(text if isinstance(text, bytes) else text.encode())
        return collect({"kind": "folder", "path": folder, **source})

    return read


SAVED = {
    "clean": TABLE,
    "excel": "\ufeff" + TABLE.replace("\n", "\r\n"),
    "old mac": TABLE.replace("\n", "\r"),
    "semicolons": "sep=;\n" + TABLE.replace(",", ";").replace("Pines;", "Pines,"),
    "tabs": TABLE.replace(",", "\t").replace("Pines\t", "Pines,"),
    "case": TABLE.replace("file,work,split", "File Name,Work ID,SPLIT").replace("a.jpg,album,test", "A.JPG,Album,Test"),
    "full width": TABLE.replace("test", "ｔｅｓｔ").replace("split", "ｓｐｌｉｔ"),
    "blank rows": TABLE.replace("\n", "\n,,,\n\n"),
    "title row": "Scans of 2026, by file,,\n\n" + TABLE,
    "spaces": TABLE.replace(",album,", " , album , "),
    "windows paths": TABLE.replace("leaves/", ".\\leaves\\"),
    "bare names": TABLE.replace("leaves/", "").replace(".jpg", ""),
    "decomposed": unicodedata.normalize("NFD", TABLE),
    "unicode text": TABLE.replace(",", "\t").replace("Pines\t", "Pines,").replace("\n", "\r\n").encode("utf-16"),
    "repeated row": TABLE + "leaves/b.jpg,album,test,Rocks",
}


@pytest.mark.parametrize("form", SAVED)
def test_the_table_reads_the_same_however_it_was_saved(form, read):
    got = read(SAVED[form])
    assert [(row["work"], row["split"], row["title"]) for row in got.rows] == EXPECTED and not got.skipped


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (picture(0), "not text in a known encoding|no header row"),
        (TABLE.replace("file,", "picture,"), "no header row"),
        (TABLE.replace("split", "spilt"), "'spilt'.*`split`"),
        (TABLE.replace("title", "Split"), "two `split` columns"),
        (TABLE.replace("train", "trian"), "line 4: the split 'trian'"),
        (TABLE.replace("test,Rocks", "val,Rocks"), "album is in both test .* and val"),
        (TABLE.replace("b.jpg", "bb.jpg"), "line 3: leaves/bb.jpg is not in the folder, and leaves/b.jpg has no row"),
        (TABLE.replace("Rocks", "Rocks, reeds"), "line 3 has more cells"),
        (TABLE.replace("Rocks", '"Rocks'), "line 3.*quotation mark"),
        (TABLE + "leaves/b.jpg,other,test,Rocks", "lines 3 and 5"),
        (TABLE + ",album,test,x", "line 5 names no file"),
    ],
)
def test_a_bad_table_names_the_cause_and_loses_nothing(table, cause, read, work):
    read(TABLE)
    with pytest.raises(CLDiffError, match=cause):
        read(table)
    assert len(list(work.glob("originals/one/*.jpg"))) == 3


@pytest.mark.parametrize(
    ("encoding", "titles"),
    [
        ("gbk", ["早春图", "溪山行旅图"]),
        ("gbk", ["早春图", "早春图"]),
        ("cp950", ["早春圖", "谿山行旅圖"]),
        ("utf-16", ["早春图", "谿山行旅圖"]),
        ("cp1252", ["Paysage d’été", "Forêt"]),
        ("utf-8", ["Dǒng Yuán", "23 × 40 cm"]),
    ],
)
@pytest.mark.parametrize("name", ["list.csv", "list.txt"])
def test_tables_in_the_encodings_of_spreadsheets(name, encoding, titles, folder, read):
    (folder / "readme.txt").write_text("Each file is a scan, title and all.")
    table = "file\twork\ttitle\r\na.jpg\tA\t{}\r\nb.jpg\tA\t{}\r\n".format(*titles)
    (folder / name).write_bytes(table.encode(encoding))
    assert [(row["work"], row["title"]) for row in read().rows[:2]] == [("one:a", title) for title in titles]


def test_follows_the_folder_and_lists_what_it_cannot_read(folder, read, images, work):
    read(TABLE)
    (folder / "leaves/a.jpg").write_bytes(images[3])
    (folder / "leaves/b.jpg").unlink()
    (folder / "é.jpg").write_bytes(images[2][:1200])
    got = read()
    assert got.images == [images[3]] and len(list(work.glob("originals/one/*.jpg"))) == 1
    assert "not in the folder" in got.skipped["leaves/b.jpg"] and "cut short" in got.skipped["é.jpg"]


def test_without_a_table(folder, read, tmp_path):
    (folder / "Val").mkdir()
    (folder / "Val/[1].jpg").write_bytes(picture(9, kind="PNG"))
    for name in ("._a.jpg", "notes.txt", "empty.png", "scan.bmp", "list.xlsx", "more.zip"):
        (folder / name).write_bytes(b"")
    (folder / "elsewhere").symlink_to(tmp_path)
    got = read(rights="Ours")
    assert [(row["split"], row["file"][-3:]) for row in got.rows] == [("val", "png"), *[(None, "jpg")] * 3]
    assert len({row["work"] for row in got.rows}) == 4 and got.rows[0]["rights"] == "Ours"
    assert list(got.skipped) == ["elsewhere/", "empty.png", "list.xlsx", "more.zip", "scan.bmp"]


@pytest.mark.skipif(sys.platform == "darwin", reason="macOS takes no such name")
def test_a_name_that_is_not_text_is_listed(folder, read):
    (folder / os.fsdecode(b"\xff.jpg")).write_bytes(b"")
    assert "rename it" in read().skipped["?.jpg"]


def test_faults_of_the_folder_are_named(folder, read, monkeypatch):
    (folder / "other.csv").write_text("x")
    with pytest.raises(CLDiffError, match="several tables"):
        read(TABLE)
    assert read(table="List.CSV").rows[0]["split"] == "test"
    with pytest.raises(CLDiffError, match="does not exist"):
        read(table="gone.csv")
    with pytest.raises(CLDiffError, match="does not exist"):
        read(path=folder / "gone")
    monkeypatch.chdir(folder / "leaves")
    with pytest.raises(CLDiffError, match="holds this workspace"):
        read()


def test_the_reference_paintings(reference):
    rows = list(map(vars, find(Folder(kind="folder", path=reference / "paintings"), None)))
    assert len(rows) == 101 and all(row["id"].startswith(row["split"]) for row in rows)
    assert len({row["work"] for row in rows}) == len({(row["work"], row["split"]) for row in rows}) < 101


def test_the_sample_is_repeatable_distinct_and_called_synthetic(collect):
    source = {"kind": "sample", "count": 3, "size": 96}
    got = collect(source)
    assert len(set(got.images)) == 3 and got.images == collect(source, name="again").images
    assert not set(got.images) & set(collect(source | {"seed": 1}).images)
    assert all(min(Image.open(io.BytesIO(image)).size) == 96 for image in got.images)
    assert all("Synthetic" in row["title"] and "Synthetic" in row["credit"] for row in got.rows)
