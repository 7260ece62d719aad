"""Decodes images by other means than Weft does, to check its readers against.

Usage: independent_reader.py OUT_FOLDER IMAGE...

Writes N.raw for the N-th image: float32 of height x width x 4, which are red, green and blue as
shares of their bits' range, or NaN where unknown, and 1 where the pixel is valid.
Prints each one's width and height, and the error that its reader allows, as a JSON list.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import png
import tifffile
from numpy.typing import NDArray
from PIL import Image

Array = NDArray[Any]
GDAL_METADATA, GDAL_NODATA = 42112, 42113
YCBCR, LOG_L, LOG_LUV = 6, 32844, 32845
LZW, JPEG, TIFFFILE_CODECS = 5, 7, (1, 8, 32773, 32946)
ASSOCIATED_ALPHA = 1


def from_rgba(samples: Array) -> Array:
    return np.dstack([samples[..., :3], samples[..., 3] > 0])


def from_colour(samples: Array) -> Array:
    return np.dstack([samples * np.ones(3), np.ones(samples.shape[:2])])


def bands_last(samples: Array, axes: str) -> Array:
    ordered = np.moveaxis(samples, 0, -1) if axes.startswith("S") else samples
    return np.asarray(np.atleast_3d(ordered))


def with_pypng(path: Path) -> tuple[Array, float]:
    reader = png.Reader(filename=path)
    reader.preamble()
    reader.sbit = None  # Otherwise the low bits are shifted away.
    width, height, rows, info = reader.asDirect()
    samples = np.array([list(row) for row in rows]).reshape(height, width, -1)
    samples = samples / (2 ** info["bitdepth"] - 1)
    colour = samples[..., [0, 0, 0] if info["greyscale"] else [0, 1, 2]]
    return np.dstack([colour, samples[..., -1] > 0 if info["alpha"] else colour[..., 0] >= 0]), 1e-6


def with_tifffile(path: Path) -> tuple[Array, float]:
    with tifffile.TiffFile(path) as file:
        page = file.pages.first
        raw = bands_last(page.asarray(), page.axes)
        nodata = page.tags.valueof(GDAL_NODATA)
        has_alpha = any(kind > 0 for kind in page.extrasamples)
        blue_first = 'sample="0" role="colorinterp">Blue' in page.tags.valueof(GDAL_METADATA, "")
    valid = np.isfinite(raw).all(2)
    if nodata is not None:
        valid &= (raw != raw.dtype.type(float(nodata))).any(2)
    if has_alpha:
        valid, raw = valid & (raw[..., -1] > 0), raw[..., :-1]
    if blue_first:
        raw = np.dstack([raw[..., 2::-1], raw[..., 3:]])
    scaled = raw / (np.iinfo(raw.dtype).max if raw.dtype.kind in "iu" else 1)
    count = scaled.shape[2]
    runs = [scaled[..., i * count // 3:max((i + 1) * count // 3, 1)].mean(2) for i in range(3)]
    return np.dstack([*runs, valid]), 1e-4


def with_imagemagick(path: Path) -> tuple[Array, float]:
    # A colour profile would be applied, and Weft takes samples as they are stored.
    command = ["convert-im6.q16", "-quiet", f"{path}[0]", "-auto-orient", "-strip"]
    command += ["-colorspace", "sRGB", "-alpha", "set", "-type", "TrueColorAlpha"]
    header, body = subprocess.check_output([*command, "-depth", "16", "pam:-"]).split(b"ENDHDR\n")
    words = header.split()
    samples = np.frombuffer(body, ">u2").reshape(int(words[4]), int(words[2]), 4)
    return from_rgba(samples / 65535), 0.006


def with_tiff2rgba(path: Path) -> Array:
    with tempfile.NamedTemporaryFile(suffix=".tif") as out:
        subprocess.run(["tiff2rgba", "-c", "none", path, out.name], check=True, capture_output=True)
        return from_rgba(tifffile.imread(out.name, key=0) / 255)


def read_tiff(path: Path) -> tuple[Array, float]:
    """No one reader gets every kind of TIFF right."""
    with tifffile.TiffFile(path) as file:
        page = file.pages.first
    bits, photometric, compression = page.bitspersample, page.photometric, page.compression
    if photometric == LOG_LUV:
        # Values reach 21, and the 24-bit form has steps of 1 %.
        return from_colour(np.asarray(cv2.imread(path, cv2.IMREAD_UNCHANGED))[..., ::-1]), 0.1
    if photometric == LOG_L:
        # This is the square root of the luminance, clipped at 1.
        root = with_tiff2rgba(path)[..., :3] * 255 / 256
        return from_colour(np.where(root < 0.995, root**2, np.nan)), 0.01
    if bits == 24:
        stored = path.read_bytes()
        spans = zip(page.dataoffsets, page.databytecounts, strict=True)
        strips = b"".join(stored[at:at + n] for at, n in spans)
        raw = np.frombuffer(strips, np.uint8).reshape(-1, 3) @ [1, 1 << 8, 1 << 16]
        return from_colour(bands_last(raw.reshape(page.shape), page.axes) / (2**24 - 1)), 1e-6
    if bits in (8, 16, 32, 64) and photometric in (1, 2) and compression in TIFFFILE_CODECS:
        return with_tifffile(path)
    if compression == LZW and bits == 16 and GDAL_NODATA not in page.tags:
        with tempfile.NamedTemporaryFile(suffix=".tif") as out:
            subprocess.check_output(["tiffcp", "-c", "none", path, out.name])
            return with_tifffile(Path(out.name))
    if compression == JPEG:
        return from_rgba(np.array(Image.open(path).convert("RGBA")) / 255), 1e-6
    if photometric == YCBCR or ASSOCIATED_ALPHA in page.extrasamples:
        return with_tiff2rgba(path), 1e-6
    return with_imagemagick(path)


def main(folder: Path, paths: list[str]) -> None:
    found = []
    for number, path in enumerate(paths):
        read = {".png": with_pypng, ".tif": read_tiff, ".jpg": with_imagemagick}[Path(path).suffix]
        samples, tolerance = read(Path(path))
        samples.astype(np.float32).tofile(folder / f"{number}.raw")
        found.append([samples.shape[1], samples.shape[0], tolerance])
    print(json.dumps(found))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
