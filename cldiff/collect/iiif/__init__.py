"""IIIF: the Presentation API, versions 2 and 3, and the Image API."""
