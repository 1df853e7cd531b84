import struct

import numpy as np
import pytest
import pyvips
from PIL import Image, ImageOps

from cldiff.errors import CLDiffError
from cldiff.images import colour, reading, xmp
from cldiff.images.decoders import jpeg2000
from tests.images.inputs import by_gdal, by_pillow, by_vips, distance, grain, psd, samples, wash

P3 = colour.builtin_profile("p3")
RECORD = xmp.renew(b"", {"Model": "any"})


def box(kind, body):
    return struct.pack(">I4s", 8 + len(body), kind) + body


def with_header_boxes(path, colr, *others):
    """Replace a JP2 file's colour specification."""
    data = path.read_bytes()
    start = data.index(b"jp2h") - 4
    header = box(b"jp2h", data[start + 8 : start + 30] + box(b"colr", colr) + b"".join(others))
    path.write_bytes(data[:start] + header + data[start + int.from_bytes(data[start : start + 4]) :])
    return path


@pytest.mark.parametrize("bands", [1, 2, 3, 4])
@pytest.mark.parametrize("bits", [8, 12, 16])
def test_jpeg_2000_keeps_depth_and_alpha(tmp_path, bands, bits):
    pixels = grain(bands=bands, dtype="uint8" if bits == 8 else "uint16", bits=bits)
    path = by_gdal(tmp_path / "a.jp2", pixels, nbits=bits, alpha=bands in (2, 4))
    assert distance(samples(path), pixels * (np.iinfo(pixels.dtype).max / (2**bits - 1))) <= 0.5


def test_jpeg_2000_keeps_its_profile_resolution_and_xmp(tmp_path):
    path = by_gdal(tmp_path / "a.jp2", wash().astype("uint16") * 257)
    with_header_boxes(path, b"\2\0\0" + P3, box(b"res ", box(b"resc", struct.pack(">4H2b", 300, 254, 600, 254, 4, 4))))
    path.write_bytes(path.read_bytes() + box(b"uuid", jpeg2000.XMP + RECORD))
    (page,) = reading.open_pages(path)
    assert (page.profile, page.format, page.is_result, page.suffix) == (P3, "ushort", True, ".jp2")
    assert page.resolution == pytest.approx((600 / 25.4, 300 / 25.4))
    assert distance(reading.read_srgb(path), reading.read_srgb(by_pillow(tmp_path / "a.png", icc_profile=P3))) <= 1


@pytest.mark.parametrize("mode", ["RGB", "YCbCr", "CMYK"])
def test_jpeg_2000_colour_spaces(tmp_path, mode):
    Image.fromarray(wash()).convert(mode).save(tmp_path / "a.jp2")
    assert distance(samples(tmp_path / "a.jp2"), wash()) <= 3 * (mode == "YCbCr")


def test_jpeg_2000_as_a_codestream_and_in_4_2_0_and_with_a_palette(tmp_path):
    assert distance(samples(by_pillow(tmp_path / "a.j2k")), wash()) == 0
    assert distance(samples(by_gdal(tmp_path / "a.jp2", wash(), ycbcr420="YES")), wash()) <= 8
    indices, palette = grain(bands=1), grain(256, 1, seed=1)[:, 0]
    mapping = box(b"cmap", b"".join(struct.pack(">H2B", 0, 1, column) for column in range(3)))
    table = box(b"pclr", struct.pack(">H4B", 256, 3, 7, 7, 7) + palette.tobytes())
    path = with_header_boxes(by_gdal(tmp_path / "b.jp2", indices), b"\1\0\0\0\0\0\x10", table, mapping)
    assert distance(samples(path), palette[indices[..., 0]]) == 0


def test_jpeg_2000_in_an_unknown_colour_space_is_refused(tmp_path):
    with pytest.raises(CLDiffError, match=r"colour space \(number 21\)"):
        reading.open_pages(with_header_boxes(by_pillow(tmp_path / "a.jp2"), b"\1\0\0\0\0\0\x15"))


@pytest.mark.parametrize("orientation", [1, 3, 6, 7])
def test_avif_is_turned_once_and_keeps_its_metadata(tmp_path, orientation):
    image = Image.fromarray(wash())
    image.getexif().update({274: orientation, 315: "Ni Zan"})
    image.save(path := tmp_path / "a.avif", exif=image.getexif().tobytes(), icc_profile=P3, xmp=RECORD, quality=95)
    (page,) = reading.open_pages(path)
    assert distance(samples(path), ImageOps.exif_transpose(image)) <= 5
    assert (page.profile, page.is_result, page.metadata.exif[315].data) == (P3, True, b"Ni Zan\0")


def test_deep_avif_reaches_white(tmp_path):
    pixels = np.dstack([wash(), np.full((48, 80), 255)]).astype("uint16") * 257
    pixels[:8, :8, 3] = 0
    found = samples(by_vips(tmp_path / "a.avif", pixels, bitdepth=10, lossless=True, effort=0))
    assert distance(found[8:], pixels[8:]) <= 200
    assert found[8:, :, 3].min() == 65535


def test_grey_avif(tmp_path):
    path = by_pillow(tmp_path / "a.avif", wash()[..., 0], subsampling="4:0:0", quality=95)
    assert distance(reading.read_srgb(path), wash()[..., [0, 0, 0]]) <= 3


def test_avif_colour_stated_by_numbers(tmp_path):
    data = (path := by_pillow(tmp_path / "a.avif")).read_bytes()
    at = data.index(b"colrnclx") + 8
    path.write_bytes(data[:at] + struct.pack(">2H", 12, 13) + data[at + 4 :])
    assert reading.open_pages(path)[0].profile == P3
    path.write_bytes(data[:at] + struct.pack(">2H", 9, 16) + data[at + 4 :])
    with pytest.raises(CLDiffError, match="HDR"):
        reading.open_pages(path)


@pytest.mark.parametrize("mode", ["1", "L", "P", "RGB"])
def test_bmp(tmp_path, monkeypatch, mode):
    monkeypatch.setattr("cldiff.images.decoded.BAND_BYTES", 1000)
    (image := Image.fromarray(grain()).convert(mode)).save(path := tmp_path / "a.bmp", dpi=(300, 300))
    assert distance(reading.read_srgb(path), image.convert("RGB")) == 0
    assert reading.open_pages(path)[0].resolution == pytest.approx((300 / 25.4, 300 / 25.4), abs=0.01)


def test_bmp_with_run_lengths(tmp_path):
    header = struct.pack("<3I2H6I", 40, 3, 2, 1, 8, 1, 10, 0, 0, 2, 0) + bytes([0, 0, 200, 0, 90, 0, 0, 0])
    (path := tmp_path / "a.bmp").write_bytes(struct.pack("<2sI4xI", b"BM", 72, 62) + header + b"\3\0\0\0\3\1\0\0\0\1")
    assert samples(path).tolist() == [[[0, 0, 90]] * 3, [[200, 0, 0]] * 3]


def test_an_mpo_is_its_first_picture(tmp_path):
    path = by_pillow(tmp_path / "a.mpo", save_all=True, append_images=[Image.new("RGB", (80, 48))], quality=95)
    assert len(reading.verify(path)) == 1
    assert distance(samples(path), wash()) <= 4


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize("dtype", ["uint8", "uint16"])
def test_psd(tmp_path, monkeypatch, dtype, packed, version):
    monkeypatch.setattr("cldiff.images.decoded.BAND_BYTES", 1000)
    resources = {1039: P3, 1060: RECORD, 1005: struct.pack(">I4xI4x", 300 << 16, 300 << 16)}
    planes = grain(bands=4, dtype=dtype)
    path = psd(tmp_path / "a.psd", planes, packed=packed, version=version, resources=resources)
    (page,) = reading.open_pages(path)
    assert distance(samples(path), planes[..., :3]) == 0
    assert (page.profile, page.is_result, page.resolution[0]) == (P3, True, pytest.approx(300 / 25.4))


@pytest.mark.parametrize(("mode", "bands"), [(1, 1), (2, 1), (3, 3), (4, 4)])
def test_psd_modes_agree_with_pillow(tmp_path, mode, bands):
    planes, palette = grain(bands=bands), grain(3, 256, 1).tobytes() * (mode == 2)
    planes[..., 3:] = 255  # No black ink, so that it is plainly 1 - RGB.
    with Image.open(path := psd(tmp_path / "a.psd", planes, mode, packed=True, palette=palette)) as image:
        assert distance(reading.read_srgb(path), image.convert("RGB")) == 0


def test_psd_in_lab(tmp_path):
    lab = pyvips.Image.new_from_array(wash(), interpretation="srgb").icc_import(input_profile="srgb").numpy()
    planes = ((lab + np.array([0, 128, 128])) * (655.35, 256, 256)).round().astype("uint16")
    assert distance(reading.read_srgb(psd(tmp_path / "a.psd", planes, 9)), wash()) <= 1


def test_a_psd_without_its_flattened_picture_is_refused(tmp_path):
    with pytest.raises(CLDiffError, match="Maximize Compatibility"):
        reading.open_pages(psd(tmp_path / "a.psd", wash(), resources={1057: b"\0\0\0\1\0"}))


@pytest.mark.parametrize("name", ["a.gif", "a.png", "a.webp", "a.avif"])
def test_animations_are_refused(tmp_path, name):
    with pytest.raises(CLDiffError, match="animation"):
        reading.open_pages(by_pillow(tmp_path / name, save_all=True, append_images=[Image.fromarray(grain(48, 80))]))


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"", "empty"),
        (b"<html>", "not a JPEG"),
        (b"%PDF-1.7", "PDF"),
        (b"\xff\x0a\0", "JPEG XL"),
        (b"FUJIFILMCCD", "raw"),
    ],
)
def test_other_files_are_named_for_what_they_are(tmp_path, content, reason):
    (path := tmp_path / "a.jpg").write_bytes(content)
    with pytest.raises(CLDiffError, match=reason):
        reading.open_pages(path)
