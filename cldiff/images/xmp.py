"""XMP: the input's, less what enlarging makes untrue, with a record of how the file was made."""

import base64
from collections.abc import Mapping
from xml.dom import minidom
from xml.parsers.expat import ExpatError

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
OURS = "urn:cldiff:record/"
STALE = {
    "http://ns.adobe.com/tiff/1.0/": "ImageWidth ImageLength Orientation XResolution YResolution ResolutionUnit "
    "BitsPerSample Compression PhotometricInterpretation SamplesPerPixel PlanarConfiguration YCbCrSubSampling",
    "http://ns.adobe.com/exif/1.0/": "PixelXDimension PixelYDimension FocalPlaneXResolution FocalPlaneYResolution "
    "SubjectArea SubjectLocation",
    "http://ns.adobe.com/xap/1.0/": "Thumbnails",
    "http://ns.adobe.com/xmp/note/": "HasExtendedXMP",
    "http://ns.adobe.com/photoshop/1.0/": "ColorMode ICCProfile",
    "http://purl.org/dc/elements/1.1/": "format",
}
EMPTY = f'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="{RDF}"/></x:xmpmeta>'.encode()


def renew(packet: bytes, record: Mapping[str, str]) -> bytes:
    """A packet that is not XMP cannot be added to, so it is kept whole as a property of the record."""
    document = _parse(packet or EMPTY)
    if not document:
        return renew(EMPTY, {**record, "UnreadableXMP": base64.b64encode(packet).decode()})
    root = document.getElementsByTagNameNS(RDF, "RDF")[0]
    descriptions = [node for node in root.childNodes if isinstance(node, minidom.Element)]
    for description in descriptions:
        for attribute in filter(_is_stale, list(description.attributes.values())):
            description.removeAttributeNode(attribute)
        for child in filter(_is_stale, list(description.childNodes)):
            description.removeChild(child)
    ours = root.appendChild(document.createElement("rdf:Description"))
    about = descriptions[0].getAttributeNS(RDF, "about") if descriptions else ""
    for name, value in {"xmlns:rdf": RDF, "xmlns:cldiff": OURS, "rdf:about": about}.items():
        ours.setAttribute(name, value)
    for name, value in record.items():
        ours.appendChild(document.createElement(f"cldiff:{name}")).appendChild(document.createTextNode(value))
    body = "".join(node.toxml() for node in document.childNodes if isinstance(node, minidom.Element))
    return f'<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>{body}<?xpacket end="w"?>'.encode()


def read_record(packet: bytes) -> dict[str, str]:
    document = _parse(packet)
    if not document:
        return {}
    record = {
        attribute.localName: attribute.value  # Editors rewrite simple properties as attributes.
        for description in document.getElementsByTagNameNS(RDF, "Description")
        for attribute in description.attributes.values()
        if attribute.namespaceURI == OURS
    }
    for node in document.getElementsByTagNameNS(OURS, "*"):
        record[node.localName] = "".join(text.nodeValue or "" for text in node.childNodes)
    return record


def _parse(packet: bytes) -> minidom.Document | None:
    try:
        document = minidom.parseString(packet.strip(b"\0 \t\r\n"))
    except (ExpatError, LookupError, ValueError):
        return None
    return document if document.getElementsByTagNameNS(RDF, "RDF") else None


def _is_stale(node: minidom.Node) -> bool:
    return node.namespaceURI == OURS or node.localName in STALE.get(node.namespaceURI or "", "").split()
