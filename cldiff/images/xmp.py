"""XMP: the input's, less what enlarging makes untrue, with a record of each step by which CLDiff made the file."""

import base64
import re
from collections.abc import Callable, Iterator, Mapping
from xml.dom import minidom
from xml.parsers.expat import ExpatError

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
OURS = "urn:cldiff:record/"
IPTC = "http://iptc.org/std/Iptc4xmpExt/2008-02-29/"
STALE = {
    "http://ns.adobe.com/tiff/1.0/": "ImageWidth ImageLength Orientation XResolution YResolution ResolutionUnit "
    "BitsPerSample Compression PhotometricInterpretation SamplesPerPixel PlanarConfiguration YCbCrSubSampling",
    "http://ns.adobe.com/exif/1.0/": "PixelXDimension PixelYDimension FocalPlaneXResolution FocalPlaneYResolution "
    "SubjectArea SubjectLocation",
    "http://ns.adobe.com/xap/1.0/": "Thumbnails",
    "http://ns.adobe.com/xmp/note/": "HasExtendedXMP",
    "http://ns.adobe.com/photoshop/1.0/": "ColorMode ICCProfile",
    "http://purl.org/dc/elements/1.1/": "format",
    IPTC: "DigitalSourceType",
}
POSITION = re.compile("gps|latitude|longt?itude|altitude|^LocationCreated$|^UnreadableXMP$", re.IGNORECASE)
EMPTY = f'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="{RDF}"/></x:xmpmeta>'.encode()

SOURCE_TYPES = "http://cv.iptc.org/newscodes/digitalsourcetype/"
ENHANCED = SOURCE_TYPES + "algorithmicallyEnhanced"
EDITED_BY_AI = SOURCE_TYPES + "compositeWithTrainedAlgorithmicMedia"
SYNTHETIC = ("compositeWithTrainedAlgorithmicMedia", "trainedAlgorithmicMedia", "compositeSynthetic")
"""Digital source types that no later step takes back."""


def renew(packet: bytes, record: Mapping[str, str], *, generative: bool | None = None) -> bytes:
    """Add a step. `generative` says whether it invented detail; by default, whether its texture is above 0.

    A packet that is not XMP cannot be added to, so it is kept whole as a property of the record.
    """
    document = _parse(packet or EMPTY)
    if not document:
        return renew(EMPTY, {**record, "UnreadableXMP": base64.b64encode(packet).decode()}, generative=generative)
    history, stated = _history(document), _source_type(document)
    generative = _has_texture(record) if generative is None else generative
    if stated.rpartition("/")[2] in SYNTHETIC:
        source_type = stated
    else:
        source_type = EDITED_BY_AI if generative or any(map(_has_texture, history)) else ENHANCED
    if stated and not history:
        record = {**record, "SourceDigitalSourceType": stated}

    descriptions = _descriptions(document)
    for description in descriptions:
        _remove(description, _is_stale)

    def add(parent: minidom.Element, name: str, text: str = "") -> minidom.Element:
        element = parent.appendChild(document.createElement(name))
        if text:
            element.appendChild(document.createTextNode(text))
        return element

    ours = add(document.getElementsByTagNameNS(RDF, "RDF")[0], "rdf:Description")
    about = descriptions[0].getAttributeNS(RDF, "about") if descriptions else ""
    for name, value in {"xmlns:rdf": RDF, "xmlns:cldiff": OURS, "xmlns:Iptc4xmpExt": IPTC, "rdf:about": about}.items():
        ours.setAttribute(name, value)
    add(ours, "Iptc4xmpExt:DigitalSourceType", source_type)
    for name, value in record.items():
        add(ours, f"cldiff:{name}", value)
    if history:
        steps = add(add(ours, "cldiff:History"), "rdf:Seq")
        for step in history:
            item = add(steps, "rdf:li")
            item.setAttribute("rdf:parseType", "Resource")
            for name, value in step.items():
                add(item, f"cldiff:{name}", value)
    return _packet(document)


def without_location(packet: bytes) -> bytes:
    """Less whatever could say where the photograph was taken, in any namespace and at any depth."""
    document = _parse(packet)
    if not document:
        return b""
    for element in document.getElementsByTagName("*"):
        _remove(element, lambda node: node.prefix != "xmlns" and bool(POSITION.search(node.localName or "")))
    return _packet(document)


def read_history(packet: bytes) -> list[dict[str, str]]:
    """The record of every step, the first first."""
    document = _parse(packet)
    return _history(document) if document else []


def read_record(packet: bytes) -> dict[str, str]:
    """The record of the last step. It is empty if CLDiff did not make the file."""
    return next(reversed(read_history(packet)), {})


def read_source_type(packet: bytes) -> str:
    document = _parse(packet)
    return _source_type(document) if document else ""


def _parse(packet: bytes) -> minidom.Document | None:
    try:
        document = minidom.parseString(packet.strip(b"\0 \t\r\n"))
    except (ExpatError, LookupError, ValueError):
        return None
    return document if document.getElementsByTagNameNS(RDF, "RDF") else None


def _packet(document: minidom.Document) -> bytes:
    body = "".join(node.toxml() for node in _elements(document))
    return f'<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>{body}<?xpacket end="w"?>'.encode()


def _remove(element: minidom.Element, unwanted: Callable[[minidom.Node], bool]) -> None:
    for attribute in filter(unwanted, list(element.attributes.values())):
        element.removeAttributeNode(attribute)
    for child in filter(unwanted, _elements(element)):
        element.removeChild(child)


def _elements(node: minidom.Node) -> list[minidom.Element]:
    return [child for child in node.childNodes if isinstance(child, minidom.Element)]


def _descriptions(document: minidom.Document) -> list[minidom.Element]:
    return _elements(document.getElementsByTagNameNS(RDF, "RDF")[0])


def _properties(holders: list[minidom.Element], namespace: str) -> Iterator[tuple[str, str]]:
    """The simple ones. Editors rewrite them as attributes, and a structure as a description of its own."""
    for holder in holders:
        yield from (
            (each.localName, each.value) for each in holder.attributes.values() if each.namespaceURI == namespace
        )
        for child in _elements(holder):
            if (child.namespaceURI, child.localName) == (RDF, "Description"):
                yield from _properties([child], namespace)
            elif child.namespaceURI == namespace and not _elements(child):
                text = "".join(node.nodeValue or "" for node in child.childNodes)
                yield child.localName or "", text or child.getAttributeNS(RDF, "resource")


def _history(document: minidom.Document) -> list[dict[str, str]]:
    lists = document.getElementsByTagNameNS(OURS, "History")
    earlier = [[item] for steps in lists for item in steps.getElementsByTagNameNS(RDF, "li")]
    return [step for holders in (*earlier, _descriptions(document)) if (step := dict(_properties(holders, OURS)))]


def _source_type(document: minidom.Document) -> str:
    return dict(_properties(_descriptions(document), IPTC)).get("DigitalSourceType", "")


def _has_texture(record: Mapping[str, str]) -> bool:
    return bool(record.get("Texture", "").strip("0."))


def _is_stale(node: minidom.Node) -> bool:
    return node.namespaceURI == OURS or node.localName in STALE.get(node.namespaceURI or "", "").split()
