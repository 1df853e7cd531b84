"""What a result says of how it was made."""

import os
from importlib.metadata import version

import pytest
from PIL import Image, PngImagePlugin

from cldiff import Upscaler
from cldiff.files import sha256
from cldiff.images import reading, xmp
from cldiff.upscale import record
from cldiff.upscale.models import Model
from cldiff.upscale.sizes import Size
from tests.upscale.helpers import Nearest, doubled, made, refused, run, save, smooth


def packet(path):
    return reading.open_pages(path)[0].metadata.xmp


def as_version_0_2_wrote(source, result, texture):
    fields = {"Source": source.name, "Model": "custom", "RecordFormat": 1, "SourceDigest": sha256(source)}
    fields |= {"SourcePage": 1, "ModelDigest": "custom", "Scale": 2, "Texture": texture, "Seed": 0, "Encoding": "png"}
    info = PngImagePlugin.PngInfo()
    info.add_itxt(
        "XML:com.adobe.xmp",
        f'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="{xmp.RDF}">'
        '<rdf:Description xmlns:cldiff="urn:cldiff:record/" rdf:about="">'
        + "".join(f"<cldiff:{key}>{value}</cldiff:{key}>" for key, value in fields.items())
        + "</rdf:Description></rdf:RDF></x:xmpmeta>",
    )
    Image.fromarray(doubled(smooth())).save(result, pnginfo=info)
    return result


@pytest.mark.parametrize(
    ("texture", "invented", "source_type"), [(0, "detail", xmp.ENHANCED), (0.5, "texture", xmp.EDITED_BY_AI)]
)
def test_a_result_says_what_is_invented(tmp_path, texture, invented, source_type):
    result = made(save(tmp_path / "a.png"), "b.png", texture=texture)
    assert record.read(result).items() >= {"Invented": invented, "Version": version("cldiff")}.items()
    assert xmp.read_source_type(packet(result)) == source_type


def test_a_faithful_step_does_not_hide_an_earlier_one_that_drew_texture(tmp_path):
    first = made(save(tmp_path / "a.png"), "b.tif", texture=0.5, size=Size(3))
    last = made(made(first, "c.jpg", texture=0, size=Size(1)), "d.png", texture=0)
    steps = [(step["Source"], step["Texture"], step["Passes"]) for step in xmp.read_history(packet(last))]
    assert steps == [("a.png", "0.5", "x2 x2"), ("b.tif", "0.0", "x2"), ("c.jpg", "0.0", "x2")]
    assert record.read(last)["Invented"] == "texture"
    assert xmp.read_source_type(packet(last)) == xmp.EDITED_BY_AI


def test_what_methods_invent_whatever_the_texture():
    class Sampler(Nearest):
        samples_only = True

    assert Upscaler.load("bicubic").invents(1) == "nothing"
    assert Model(Nearest(), "asds").invents(1) == "detail"
    assert Model(Sampler()).invents(0) == Model(Nearest(), foreign=True).invents(0) == "texture"


def test_results_of_version_0_2_are_recognised(tmp_path):
    source = save(tmp_path / "a.png")
    old = as_version_0_2_wrote(source, tmp_path / "a.png.x2.png", 0.5)
    assert [(kind, len(lines)) for kind, lines in run(tmp_path, tmp_path).items()] == [("skipped", 1)]
    assert "with another texture;" in refused(source, old.name, texture=0)
    assert record.read(made(old, "again.png", texture=0))["Invented"] == "texture"
    assert not record.differences({"Encoding": "iiif 80 http://localhost:8000/a.iiif"}, {"Encoding": "iiif 80"})


@pytest.mark.parametrize("format", ["png", "tiff", "pyramid", "jpeg", "webp", "iiif"])
def test_a_result_that_was_cut_short_is_never_finished(tmp_path, format):
    save(tmp_path / "a.png")
    options = {"format": format, "iiif_url": "https://museum.example"}
    run(tmp_path, tmp_path, **options)
    (result,) = tmp_path.glob("a.png.x2.*")
    file = result / "full/max/0/default.jpg" if format == "iiif" else result
    whole = file.read_bytes()
    for overwrite in (False, True):
        os.truncate(file, len(whole) - 20)
        outcomes = run(tmp_path, tmp_path, overwrite=overwrite, **options)
        assert list(outcomes) == ["made"] or (not overwrite and "pass --overwrite" in outcomes["failed"][0])
    assert file.read_bytes() == whole
