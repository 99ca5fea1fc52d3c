"""Grey pictures with values from 0 to 1: the phantom, and picture files."""

import io
import struct
import warnings
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from sparse_core.arrays import Matrix
from sparse_core.errors import InputError

FORMATS = ("PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP")
MAX_PIXELS = 50_000_000
# Sides are multiples of this, so that a wavelet transform can halve them four times.
_BLOCK = 16

# Shepp and Logan's ellipses with Toft's higher contrast: intensity, half-axes, centre, degrees turned.
_ELLIPSES = (
    (1.0, 0.69, 0.92, 0, 0, 0),
    (-0.8, 0.6624, 0.874, 0, -0.0184, 0),
    (-0.2, 0.11, 0.31, 0.22, 0, -18),
    (-0.2, 0.16, 0.41, -0.22, 0, 18),
    (0.1, 0.21, 0.25, 0, 0.35, 0),
    (0.1, 0.046, 0.046, 0, 0.1, 0),
    (0.1, 0.046, 0.046, 0, -0.1, 0),
    (0.1, 0.046, 0.023, -0.08, -0.605, 0),
    (0.1, 0.023, 0.023, 0, -0.606, 0),
    (0.1, 0.023, 0.046, 0.06, -0.605, 0),
)


def shepp_logan(size: int = 256) -> Matrix:
    axis = np.linspace(-1, 1, size)
    plane = axis - 1j * axis[:, None]
    phantom = np.zeros((size, size))
    for intensity, width, height, x, y, degrees in _ELLIPSES:
        turned = (plane - complex(x, y)) * np.exp(-1j * np.radians(degrees))
        phantom += intensity * (np.hypot(turned.real / width, turned.imag / height) <= 1)
    return phantom.clip(0, 1)


def _apply_orientation(image: Image.Image) -> Image.Image:
    # Pillow fails to rewrite a tag of the wrong type, so the tags are parsed and their source is dropped.
    image.getexif()
    image.info = {key: value for key, value in image.info.items() if not str(key).endswith("exif")}
    return ImageOps.exif_transpose(image)


def _decode_image(content: bytes, size: int) -> tuple[Image.Image, tuple[int, int]]:
    """The picture, and its width and height in the file. Only the header is read before the size is known."""
    too_large = f"The picture has over {MAX_PIXELS // 10**6} million pixels. Scale it down first."
    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            image = Image.open(io.BytesIO(content), formats=FORMATS)
        stated = image.size
        # A JPEG can be decoded at down to an eighth of each side, so the limit applies after this.
        image.draft("L", (2 * size, 2 * size))
        if image.width * image.height > MAX_PIXELS:
            raise Image.DecompressionBombError
        image.load()
        return _apply_orientation(image), stated
    except Image.DecompressionBombError as error:
        raise InputError(too_large) from error
    except Image.UnidentifiedImageError as error:
        raise InputError(f"The file is not a picture. Use one of {', '.join(FORMATS)}.") from error
    except (OSError, SyntaxError, ValueError, EOFError, TypeError, struct.error) as error:
        raise InputError(f"The picture is damaged ({error}). Save it again.") from error


def _convert_to_grey(image: Image.Image) -> Image.Image:
    """Brightness from 0 to 255 as floats, with black or white behind whatever is transparent."""
    if image.mode[0] in "IF":
        # Deep pictures have no fixed white, so their own range is used.
        values = np.nan_to_num(np.asarray(image, dtype=np.float32), posinf=0, neginf=0)
        return Image.fromarray((values - values.min()) / (np.ptp(values) or 1) * 255)
    if image.has_transparency_data:
        image = image.convert("RGBA")
        histogram = image.convert("L").histogram(mask=image.getchannel("A"))
        # The background must contrast with the visible pixels.
        background = "black" if sum(histogram[128:]) > sum(histogram[:128]) else "white"
        image = Image.alpha_composite(Image.new("RGBA", image.size, background), image)
    return (image.getchannel("L") if image.mode == "LAB" else image.convert("L")).convert("F")


def read_picture(source: bytes | str | Path, size: int = 256) -> tuple[Matrix, tuple[str, ...]]:
    """A picture file in grey with no side above `size`, and notices of what was changed."""
    image, stated = _decode_image(source if isinstance(source, bytes) else Path(source).read_bytes(), size)
    if min(stated) < _BLOCK:
        raise InputError(f"The picture is {stated[0]} x {stated[1]}. Use at least {_BLOCK} pixels a side.")
    scale = min(1, size / max(image.size))
    width, height = (max(1, round(side * scale) // _BLOCK) * _BLOCK for side in image.size)
    grey = ImageOps.fit(_convert_to_grey(image), (width, height), Image.Resampling.LANCZOS)
    pixels = (np.asarray(grey, dtype=np.float64) / 255).clip(0, 1)
    notices: tuple[str, ...] = ()
    if (width, height) != image.size:
        notices = (f"The picture was scaled down from {stated[0]} x {stated[1]} to {width} x {height}.",)
    return pixels, notices


def encode_png(picture: Matrix) -> bytes:
    """An 8-bit grey PNG file, with one pixel for each value."""
    buffer = io.BytesIO()
    Image.fromarray(np.rint(255 * picture.clip(0, 1)).astype(np.uint8)).save(buffer, "PNG")
    return buffer.getvalue()
