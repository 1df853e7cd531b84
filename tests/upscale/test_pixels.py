"""Each kind of file gives the right pixels."""

import io

import numpy as np
import pytest
import pyvips
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageCms, ImageOps

from tests.upscale.helpers import (
    Nearest,
    distance,
    doubled,
    listing,
    made,
    noise,
    pil,
    profile,
    refused,
    run,
    save,
    smooth,
    vips,
)


def stored(path, pixels, icc=None, **options):
    deep, grey = pixels.dtype == np.uint16, pixels.shape[2] < 3
    image = pyvips.Image.new_from_array(pixels, interpretation=[["srgb", "b-w"], ["rgb16", "grey16"]][deep][grey])
    if icc:
        image.set_type(pyvips.GValue.blob_type, "icc-profile-data", icc)
    image.write_to_file(path, **options)
    return path


def seen(path):
    """As a colour-managed viewer shows it in sRGB."""
    image = pil(path)
    own = ImageCms.ImageCmsProfile(io.BytesIO(image.info["icc_profile"]))
    return np.asarray(ImageCms.profileToProfile(image, own, ImageCms.createProfile("sRGB"), outputMode="RGB"))


@pytest.mark.parametrize("dtype", ["uint8", "uint16"])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
@pytest.mark.parametrize(("source", "result"), [("a.png", "b.tif"), ("a.tif", "b.png"), ("a.tif", "b.ptif")])
def test_depth_grey_alpha_and_profile_are_kept(tmp_path, dtype, channels, source, result):
    pixels, icc = noise(45, 70, channels, dtype=dtype) | 1, profile("p3" if channels > 2 else "sgrey")
    if channels in (2, 4):
        pixels[..., -1] = 201
    image = vips(made(stored(tmp_path / source, pixels, icc), result))
    assert distance(np.atleast_3d(image.numpy()), doubled(pixels)) == 0
    assert image.get("icc-profile-data") == icc
    assert image.hasalpha() == (channels in (2, 4))


@given(st.integers(1, 90), st.integers(1, 90), st.sampled_from([".png", ".tif", ".webp", ".ptif"]))
def test_any_size(tmp_path_factory, height, width, suffix):
    pixels = noise(height, width, 3)
    result = made(save(tmp_path_factory.mktemp("size") / "a.png", pixels), f"b{suffix}")
    assert distance(pil(result), doubled(pixels)) == 0


@pytest.mark.parametrize(
    "options",
    [
        {"tile": (16, 16), "compression": "zlib"},
        {"bigtiff": True},
        {"byteorder": ">"},
        {"bigtiff": True, "byteorder": ">", "tile": (32, 32)},
        {"planarconfig": "separate"},
    ],
)
def test_tiff_layouts(tmp_path, options):
    pixels = noise(45, 70, 3, dtype="uint16")
    planes = pixels.transpose(2, 0, 1) if "planarconfig" in options else pixels
    tifffile.imwrite(tmp_path / "a.tif", planes, photometric="rgb", **options)
    assert distance(tifffile.imread(made(tmp_path / "a.tif", "b.tif")), doubled(pixels)) == 0


@pytest.mark.parametrize(
    ("name", "mode", "kept", "options"),
    [
        ("a.tif", "RGB", "RGB", {"compression": "tiff_lzw"}),
        ("a.tif", "1", "L", {"compression": "group4"}),
        ("a.tif", "P", "RGB", {}),
        ("a.png", "1", "L", {}),
        ("a.png", "P", "RGB", {}),
        ("a.gif", "P", "RGB", {}),
        ("a.jpg", "RGB", "RGB", {"progressive": True}),
        ("a.jpg", "L", "L", {}),
        ("a.webp", "RGB", "RGB", {}),
        ("a.webp", "RGBA", "RGBA", {"lossless": True}),
        ("really-a-jpeg.png", "RGB", "RGB", {"format": "jpeg"}),
    ],
)
def test_modes(tmp_path, name, mode, kept, options):
    image = Image.fromarray(smooth()).convert(mode)
    if mode == "RGBA":
        image.putalpha(99)
    image.save(tmp_path / name, **options)
    result = pil(made(tmp_path / name, "b.png"))
    assert result.mode == kept
    assert distance(result, doubled(pil(tmp_path / name).convert(kept))) <= name.endswith(".tif")


def test_a_palette_with_transparency(tmp_path):
    Image.fromarray(smooth()).quantize(8).save(tmp_path / "a.png", transparency=2)
    expected, result = (
        doubled(pil(tmp_path / "a.png").convert("RGBA")),
        np.asarray(pil(made(tmp_path / "a.png", "b.png"))),
    )
    assert (result[..., :3] == expected[..., :3])[expected[..., 3] > 0].all()
    assert ((result[..., 3] > 127) == (expected[..., 3] > 127)).all()


@pytest.mark.parametrize("channels", [(), (3,)])
def test_floats_stay_floats(tmp_path, channels):
    pixels = noise(20, 30, *channels, dtype="float32")
    tifffile.imwrite(source := tmp_path / "a.tif", pixels, photometric="rgb" if channels else None)
    assert distance(vips(made(source, "b.tif")).numpy(), doubled(pixels)) < 1e-6
    assert "cannot hold its float32" in refused(source, "b.png")
    tifffile.imwrite(source, 255 * pixels, photometric="rgb" if channels else None)
    assert "must lie in 0..1" in refused(source, "c.tif")


@pytest.mark.parametrize("name", ["a.tif", "a.jpg"])
@pytest.mark.parametrize("kind", ["tagged", "untagged", "arithmetic"])
def test_cmyk_looks_the_same(tmp_path, name, kind):
    inks = pyvips.Image.new_from_array(smooth(), interpretation="srgb").icc_transform("cmyk")
    inks.write_to_file(source := tmp_path / name, Q=98)
    expected = seen(source)
    if kind == "untagged":
        inks.write_to_file(source, Q=98, keep="none")
    elif kind == "arithmetic":
        Image.fromarray(expected).convert("CMYK").save(source, **({"quality": 98} if "jpg" in name else {}))
    assert distance(seen(made(source, "b.png")), doubled(expected)) <= (3 if "jpg" in name else 1)


def test_16_bit_cmyk_keeps_its_depth_and_alpha(tmp_path):
    inks = pyvips.Image.new_from_array(smooth(), interpretation="srgb").icc_transform("cmyk", depth=16)
    inks.bandjoin(30000).tiffsave(tmp_path / "a.tif")
    result = vips(made(tmp_path / "a.tif", "b.png")).numpy()
    assert (result[..., 3] == 30000).all()
    assert distance(result[..., :3], doubled(inks.icc_transform("srgb", intent="perceptual", depth=16).numpy())) == 0


def test_lab_keeps_colours_beyond_srgb(tmp_path):
    pixels = smooth()
    pixels[:4] = (10, 200, 30)
    wide = pyvips.Image.new_from_array(pixels, interpretation="srgb").icc_import(input_profile="p3")
    wide.colourspace("labs").tiffsave(tmp_path / "a.tif", keep="none")
    result = vips(made(tmp_path / "a.tif", "b.tif"))
    assert result.format == "ushort"
    assert result.icc_import(embedded=True).dE76(wide.zoom(2, 2)).max() < 0.2
    wide.colourspace("labq").tiffsave(tmp_path / "a.tif", keep="none")
    assert vips(made(tmp_path / "a.tif", "c.tif")).icc_import(embedded=True).dE76(wide.zoom(2, 2)).max() < 2


@pytest.mark.parametrize(
    "icc", [b"not a profile" * 20, profile("p3")[:300], profile("sgrey")], ids=["junk", "cut", "grey"]
)
def test_an_unusable_profile_is_left_off_with_a_remark(tmp_path, icc):
    outcomes = run(save(tmp_path / "a.tif", icc_profile=icc), tmp_path / "b.png")
    assert "ICC profile" in outcomes["remark"][0]
    assert "icc_profile" not in pil(tmp_path / "b.png").info
    assert distance(pil(tmp_path / "b.png"), doubled(smooth())) == 0


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("name", ["a.jpg", "a.tif", "a.png", "a.webp"])
def test_orientation_is_applied_once(tmp_path, name, orientation):
    exif, method = Image.Exif(), Nearest()
    exif[274] = orientation
    source = save(tmp_path / name, noise(13, 22, 3), exif=exif)
    result = pil(made(source, "b.png", method))
    assert distance(result, doubled(ImageOps.exif_transpose(pil(source)))) == 0
    assert result.getexif()[274] == 1
    if name == "a.jpg":  # The stored top left pixel must be a corner of an 8 px block for the network too.
        window, corner = method.windows[0][1][0].permute(1, 2, 0).numpy() * 255, np.asarray(pil(source))[0, 0]
        assert any(
            distance(window[y, x], corner) < 0.5
            for y in (0, 15, 23)
            if y < len(window)
            for x in (0, 15, 23)
            if x < window.shape[1]
        )


def test_every_page_of_a_tiff_is_made_but_no_thumbnail(tmp_path):
    first, second = noise(20, 30, 3), noise(9, 8, dtype="uint16")
    with tifffile.TiffWriter(source := tmp_path / "album.tif") as tiff:
        tiff.write(first[::2, ::2], subfiletype=1)
        tiff.write(first, description="first")
        tiff.write(second, description="second")
    assert "has 2 pages" in refused(source, "one.tif")
    run(source, tmp_path / "out")
    assert listing(tmp_path / "out") == ["album.tif.p1.x2.tif", "album.tif.p2.x2.tif"]
    assert distance(tifffile.imread(tmp_path / "out/album.tif.p1.x2.tif"), doubled(first)) == 0
    assert distance(tifffile.imread(tmp_path / "out/album.tif.p2.x2.tif"), doubled(second)) == 0
    assert pil(tmp_path / "out/album.tif.p2.x2.tif").getexif()[270] == "second"


def test_pyramids_are_written_and_read_as_one_picture(tmp_path):
    pyramid = made(save(tmp_path / "a.png", pixels := smooth(70, 300)), "b.tif", format="pyramid")
    with tifffile.TiffFile(pyramid) as tiff:
        assert [(page.shape[1], page.is_tiled) for page in tiff.pages] == [(600, True), (300, True), (150, True)]
        assert distance(tiff.pages[1].asarray(), pixels) == 0
    assert pil(made(pyramid, "c.png")).size == (1200, 280)


@pytest.mark.parametrize(("name", "quality"), [("b.jpg", None), ("b.webp", 95), ("b.ptif", 95)])
def test_lossy_formats_take_16_bits_and_opaque_alpha(tmp_path, name, quality):
    deep = np.dstack([smooth(), np.full((24, 40), 255)]).astype("uint16") * 257
    image = vips(made(stored(tmp_path / "a.png", deep, profile("p3")), name, quality=quality))
    assert distance(image.numpy(), doubled(smooth())) <= 6
    assert image.get("icc-profile-data") == profile("p3")


def test_grey_in_webp_is_neutral_and_looks_the_same(tmp_path):
    source = stored(tmp_path / "a.png", noise(9, 9, 1), profile("sgrey"))
    assert distance(seen(made(source, "b.webp")), doubled(seen(source))) <= 1
