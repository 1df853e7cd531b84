"""A source takes and refuses what the one reader does."""

import pytest
import pyvips

from cldiff.images import reading
from cldiff.images.folders import walk
from tests.collect import museums
from tests.collect.servers import picture
from tests.collect.test_archive import zipped

FORMATS = {"JPEG2000": "jp2", "AVIF": "avif", "BMP": "bmp", "WEBP": "webp", "TIFF": "tif"}


@pytest.mark.parametrize("kind", ["folder", "archive", "cleveland"])
def test_the_formats_of_archives_are_stored_unchanged(kind, site, tmp_path, collect):
    files = {f"{n}.{suffix}": picture(n, kind=name) for n, (name, suffix) in enumerate(FORMATS.items())}
    files["9.jp2"] = files["0.jp2"][:900]
    (tmp_path / "scans").mkdir()
    for name, content in files.items():
        (tmp_path / "scans" / name).write_bytes(content)
    sources = {
        "folder": {"kind": "folder", "path": tmp_path / "scans"},
        "archive": {"kind": "archive", "url": site.add("/a.zip", zipped(files))},
        "cleveland": museums.cleveland(site, [[site.add(f"/{name[0]}", files[name]) for name in files]]),
    }
    got = collect(sources[kind])
    assert (got.problem, got.images) == (None, [*files.values()][:-1])
    assert [row["file"].partition(".")[2] for row in got.rows] == [*FORMATS.values()]
    assert any("cut short or damaged" in reason for reason in got.skipped.values())


def test_the_reference_files(reference, collect):
    def is_sound(path):
        try:
            return bool(reading.verify(path))
        except reading.FAULTS:
            return False

    folder = reference / "cases/files"
    taken = {row["id"] for row in collect({"kind": "folder", "path": folder}).rows}
    assert taken == {path.name for path in walk(folder).images if is_sound(path)}
    assert {"valid.jp2", "valid.avif", "valid.heif", "camera.mpo", "tiled-zstd.tif"} <= taken
    assert not {"damaged.jpg", "claims-400-megapixels.jpg", "tiled-cut-short.tif"} & taken


def test_the_limit_of_pixels_may_be_raised_above_its_default(tmp_path, collect):
    (tmp_path / "scans").mkdir()
    pyvips.Image.black(51_200, 10_240).pngsave(str(tmp_path / "scans/scroll.png"), bitdepth=1, compression=1)
    source = {"kind": "folder", "path": tmp_path / "scans"}
    assert "max_megapixels" in collect(source).skipped["scroll.png"]
    assert [row["id"] for row in collect(source, max_megapixels=600).rows] == ["scroll.png"]
