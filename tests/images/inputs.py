"""Pictures, and writers that share no code with the reader. Nothing here needs torch."""

import struct
import warnings

import numpy as np
import pyvips
from PIL import Image

from cldiff.images import reading


def grain(height=45, width=70, bands=3, dtype="uint8", bits=None, seed=0):
    values = np.random.default_rng(seed).random((height, width, bands))
    top = 2 ** (bits or 8 * np.dtype(dtype).itemsize)
    return (values if np.dtype(dtype).kind == "f" else values * top).astype(dtype)


def wash(height=48, width=80):
    """Smooth, with no symmetry, so that lossy formats keep it."""
    y, x = np.mgrid[0 : 1 : height * 1j, 0 : 1 : width * 1j]
    return np.dstack([100 + 90 * x, 100 + 70 * y, 140 - 50 * x * y]).astype(np.uint8)


def by_pillow(path, pixels=None, **options):
    Image.fromarray(wash() if pixels is None else pixels).save(path, **options)
    return path


def by_vips(path, pixels, **options):
    deep, grey = pixels.dtype == np.uint16, pixels.shape[2] < 3
    space = [["srgb", "b-w"], ["rgb16", "grey16"]][deep][grey]
    pyvips.Image.new_from_array(pixels, interpretation=space).write_to_file(path, **options)
    return path


def by_gdal(path, pixels, **options):
    import rasterio

    height, width, count = pixels.shape
    if path.suffix != ".tif":
        options = {"driver": "JP2OpenJPEG", "reversible": "YES", "quality": 100} | options
    with (
        warnings.catch_warnings(action="ignore"),
        rasterio.Env(GDAL_PAM_ENABLED="NO"),
        rasterio.open(path, "w", height=height, width=width, count=count, dtype=pixels.dtype, **options) as file,
    ):
        if path.suffix != ".tif" and count > 2:
            file.colorinterp = [rasterio.enums.ColorInterp[name] for name in ("red", "green", "blue", "alpha")[:count]]
        file.write(pixels.transpose(2, 0, 1))
    return path


def psd(path, planes, mode=3, *, packed=False, version=1, resources=None, palette=b""):
    """`planes` is height x width x channels, as stored."""
    height, width, count = planes.shape
    head = struct.pack(">4sH6xH2I2H", b"8BPS", version, count, height, width, 8 * planes.itemsize, mode)
    block = b"".join(
        b"8BIM" + struct.pack(">H2xI", key, len(data)) + data + bytes(len(data) % 2)
        for key, data in (resources or {}).items()
    )
    rows = [
        row.tobytes() for plane in planes.astype(planes.dtype.newbyteorder(">")).transpose(2, 0, 1) for row in plane
    ]
    if packed:
        runs = [[row[at : at + 100] for at in range(0, len(row), 100)] for row in rows]
        rows = [b"".join(bytes([len(run) - 1]) + run for run in row) for row in runs]
        rows.insert(0, b"".join(len(row).to_bytes(2 * version) for row in rows))
    sections = len(palette).to_bytes(4) + palette + len(block).to_bytes(4) + block + bytes(4 * version)
    path.write_bytes(head + sections + packed.to_bytes(2) + b"".join(rows))
    return path


def samples(path, page=0):
    """Upright, in the file's own depth."""
    page = reading.open_pages(path)[page]
    with page.pixels() as (source, _):
        assert (source.shape[2], source.format) == (page.bands, page.format)
        return source[0 : source.shape[0], 0 : source.shape[1]][page.lead[1] :, page.lead[0] :]


def distance(a, b):
    assert np.shape(a) == np.shape(b)
    return np.abs(np.asarray(a, float) - np.asarray(b, float)).max()
