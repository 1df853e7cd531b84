"""Metadata is written and read back by ExifTool, which shares no code with ours."""

import base64

import pytest
import tifffile
from PIL import Image, PngImagePlugin

from cldiff.images import ifd, png, writing
from cldiff.images.reading import Page, pages
from cldiff.upscale import record
from tests.upscale.helpers import distance, doubled, exiftool, made, pil, profile, refused, save, smooth, tags

CATALOGUE = {
    "IFD0:Artist": "石濤",
    "IFD0:Copyright": "Public domain",
    "IFD0:XPTitle": "山水",
    "ExifIFD:DateTimeOriginal": "2019:03:04 05:06:07",
    "ExifIFD:ExposureTime": 0.008,
    "ExifIFD:UserComment": "絹本設色",
    "InteropIFD:InteropIndex": "R03",
    "GPS:GPSLatitude": 25.1,
    "XMP-dc:Title": "廬山 <&> 觀瀑",
    "IPTC:CodedCharacterSet": "\x1b%G",
    "IPTC:Caption-Abstract": "立軸",
    "IPTC:Keywords": "ink",
}


@pytest.mark.parametrize("suffix", [".jpg", ".tif", ".png", ".webp"])
def test_metadata_passes_between_all_formats(tmp_path, suffix):
    source = save(tmp_path / f"a{suffix}", icc_profile=profile("p3"), dpi=(300, 150))
    catalogue = {tag: value for tag, value in CATALOGUE.items() if not (suffix == ".webp" and tag.startswith("IPTC"))}
    stale = ["-IFD0:Orientation=6", "-XMP-tiff:Orientation=6", "-XMP-tiff:ImageWidth=40", "-ExifIFD:ExifImageWidth=40"]
    stale += ["-IFD0:XResolution=300", "-IFD0:YResolution=150", "-IFD0:ResolutionUnit=2"]
    thumbnail = save(tmp_path / "thumbnail.jpg")
    stale += [f"-XMP-xmp:ThumbnailImage<={thumbnail}", *[f"-IFD1:ThumbnailImage<={thumbnail}"] * (suffix == ".jpg")]
    exiftool("-n", "-m", *stale, *(f"-{tag}={value}" for tag, value in catalogue.items()), source)
    results = [made(source, f"b{each}", texture=0.25, seed=7) for each in (".jpg", ".tif", ".png", ".webp", ".ptif")]
    for result, found in zip(results, tags(*results), strict=True):
        assert {tag: found.get(tag) for tag in catalogue} == catalogue, result
        assert [found[f"IFD0:{tag}"] for tag in ("Orientation", "XResolution", "YResolution")] == [1, 300, 600]
        assert (found["ExifIFD:ExifImageWidth"], found["ExifIFD:ExifImageHeight"]) == (48, 80) == pil(result).size
        assert not [tag for tag in found if "Thumbnail" in tag or tag.startswith("XMP-tiff")]
        assert [found[f"XMP-cldiff:{tag}"] for tag in ("Model", "Texture", "Seed")] == ["custom", 0.25, 7]
        assert pil(result).info["icc_profile"] == profile("p3")
        assert Page(pages(result)[0]).resolution == pytest.approx((300 / 25.4, 600 / 25.4), abs=0.002)
    assert tags(made(results[3], "from-webp.jpg"))[0].get("IPTC:Keywords") == catalogue.get("IPTC:Keywords")


@pytest.mark.parametrize("options", [{"bigtiff": True}, {"byteorder": ">"}])
def test_tags_are_added_to_any_kind_of_tiff(tmp_path, options):
    tifffile.imwrite(path := tmp_path / "a.tif", smooth(), **options)
    directory, exif = ifd.Directory(), ifd.Directory()
    directory[315], exif[33434] = ifd.Value(2, b"Wang Meng\0"), ifd.Value.of(ifd.RATIONAL, 1, 125)
    directory.children[ifd.EXIF] = exif
    with path.open("r+b") as file:
        ifd.Tiff(file).add(directory)
    for each in (path, result := made(path, "b.png")):
        assert exiftool("-T", "-Artist", "-ExposureTime", each).strip() == b"Wang Meng\t1/125"
    assert distance(pil(result), doubled(smooth())) == 0


def test_a_result_that_could_pass_4_gb_is_a_bigtiff(tmp_path, monkeypatch):
    monkeypatch.setattr(writing, "raw_size", lambda *_: 2**32)
    exif = Image.Exif()
    exif[315] = "Ni Zan"
    with tifffile.TiffFile(made(save(tmp_path / "a.png", exif=exif), "b.tif")) as tiff:
        assert tiff.is_bigtiff
        assert tiff.pages[0].tags["Artist"].value == "Ni Zan"
        assert distance(tiff.asarray(), doubled(smooth())) == 0


def test_damaged_exif_and_xmp_do_not_stop_the_work(tmp_path):
    exif = Image.Exif()
    exif[315], exif[33432] = "Ni Zan", "A notice that the cut takes away"
    result = made(save(tmp_path / "a.jpg", exif=exif.tobytes()[:-12], xmp=b"<x:xmpmeta>R&D"), "b.png")
    assert pil(result).getexif()[315] == "Ni Zan"
    assert base64.b64decode(record.read(result)["UnreadableXMP"]) == b"<x:xmpmeta>R&D"


def test_png_text_gamma_and_chunks_after_the_pixels(tmp_path):
    info, exif = PngImagePlugin.PngInfo(), Image.Exif()
    info.add_itxt("Title", "容膝齋圖", zip=True)
    info.add(b"gAMA", (55556).to_bytes(4))
    exif[315] = "Ni Zan"
    data = (source := save(tmp_path / "a.png", pnginfo=info)).read_bytes()
    source.write_bytes(data[:-12] + png.chunk(b"eXIf", exif.tobytes()[6:]) + data[-12:])
    result = pil(made(source, "b.png"))
    assert (result.text["Title"], result.info["gamma"], result.getexif()[315]) == ("容膝齋圖", 0.55556, "Ni Zan")
    assert "gamma" in refused(source, "b.tif")


def test_metadata_too_large_for_jpeg_is_refused(tmp_path):
    source = save(tmp_path / "a.webp", xmp=b"x" * 70_000)
    assert "metadata is more than jpeg holds" in refused(source, "b.jpg")


def test_enlarging_a_result_adds_to_its_record(tmp_path):
    twice = made(made(save(tmp_path / "a.png", dpi=(100, 100)), "b.png", seed=1), "c.png", seed=2)
    assert (record.read(twice)["Source"], record.read(twice)["Seed"]) == ("b.png", "2")
    assert twice.read_bytes().count(b"<cldiff:Seed>") == 2
    assert pil(twice).info["dpi"] == pytest.approx((400, 400), abs=0.05)
