"""The many forms that one value may take in a IIIF document."""

from typing import Any

from cldiff.collect.listing import joined, plain


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value] if value else []


def resources(value: Any) -> list[dict[str, Any]]:
    """A property's resources. Each may be given by its URI alone, and `rdf:nil` is none."""
    return [{"id": one} if isinstance(one, str) else one for one in listed(value) if one and one != "rdf:nil"]


def identity(resource: Any) -> str:
    return str(resource.get("id") or resource["@id"])


def types(resource: Any) -> set[str]:
    """Without the prefixes of version 2."""
    return {name.rpartition(":")[2] for name in listed(resource.get("type") or resource.get("@type"))}


def texts(value: Any) -> list[str]:
    """The visible strings of a label or value: those in English, else those of no language, else of the first."""
    by_language: dict[str, list[Any]] = {}
    for one in listed(value):
        if not isinstance(one, dict):
            one = {"none": one}
        elif "@value" in one:
            one = {one.get("@language") or "none": one["@value"]}
        for language, strings in one.items():
            by_language.setdefault(language.partition("-")[0], []).extend(listed(strings))
    choices = [by_language.get("en"), by_language.get("none"), *by_language.values()]
    return next(filter(None, ([*filter(None, map(plain, strings or []))] for strings in choices)), [])


def text(value: Any) -> str:
    return joined(*texts(value), by="; ")
