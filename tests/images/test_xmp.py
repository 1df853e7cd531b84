import pytest

from cldiff.images import xmp


def packet(attributes="", children=""):
    namespaces = f'xmlns:c="{xmp.OURS}" xmlns:i="{xmp.IPTC}" xmlns:exif="urn:exif" xmlns:dc="urn:dc"'
    description = f"<rdf:Description {namespaces} {attributes}>{children}</rdf:Description>"
    return xmp.EMPTY.replace(b"/></x:", f">{description}</rdf:RDF></x:".encode())


def test_every_step_is_kept_and_drawn_texture_is_never_taken_back():
    steps = [{"Texture": "0.0", "Source": "山 <&>.jpg"}, {"Texture": "0.5"}, {"Texture": "0.0", "Seed": "3"}]
    made, types = b"", []
    for step in steps:
        made = xmp.renew(made, step)
        types.append(xmp.read_source_type(made))
    assert (xmp.read_history(made), xmp.read_record(made)) == (steps, steps[-1])
    assert types == [xmp.ENHANCED, xmp.EDITED_BY_AI, xmp.EDITED_BY_AI]
    assert xmp.read_source_type(xmp.renew(xmp.renew(b"", steps[0], generative=True), steps[0])) == xmp.EDITED_BY_AI


@pytest.mark.parametrize("earlier", [packet(children="<c:Texture>0.7</c:Texture>"), packet('c:Texture="0.7"')])
def test_a_record_with_no_history_or_source_type_is_the_first_step(earlier):
    made = xmp.renew(earlier, {"Texture": "0.0"})
    assert xmp.read_history(made) == [{"Texture": "0.7"}, {"Texture": "0.0"}]
    assert xmp.read_source_type(made) == xmp.EDITED_BY_AI


def test_a_history_that_an_editor_rewrote():
    items = '<rdf:li c:Seed="1"/><rdf:li><rdf:Description c:Seed="2"/></rdf:li>'
    history = xmp.read_history(packet('c:Seed="3"', f"<c:History><rdf:Seq>{items}</rdf:Seq></c:History>"))
    assert history == [{"Seed": seed} for seed in "123"]


@pytest.mark.parametrize(("stated", "kept"), [("digitalCapture", False), ("trainedAlgorithmicMedia", True)])
def test_the_inputs_source_type_is_recorded(stated, kept):
    stated = xmp.SOURCE_TYPES + stated
    made = xmp.renew(packet(children=f'<i:DigitalSourceType rdf:resource="{stated}"/>'), {"Texture": "0"})
    assert xmp.read_record(made)["SourceDigitalSourceType"] == stated
    assert xmp.read_source_type(made) == (stated if kept else xmp.ENHANCED)


def test_a_position_is_removed_at_any_depth():
    nested = '<dc:place><rdf:Description exif:GPSLongitude="121.5E"><dc:Latitude>25.1</dc:Latitude>'
    nested += "<dc:title>Lu</dc:title></rdf:Description></dc:place>"
    left = xmp.without_location(packet('exif:GPSLatitude="25.1N"', nested))
    assert b"Lu" in left and b"25.1" not in left and b"121.5" not in left
    assert xmp.read_record(xmp.without_location(xmp.renew(b"<GPS 25.1", {"Seed": "1"}))) == {"Seed": "1"}
