import io
import struct

import numpy as np
import pytest
from PIL import Image, ImageFile

from sparse_core import InputError
from sparse_core.sensing import pictures
from sparse_core.sensing.pictures import encode_png, read_picture


def saved(image, kind="PNG", **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def test_a_small_picture_is_read_as_it_is():
    values = np.random.default_rng(0).integers(0, 256, (32, 48), dtype=np.uint8)
    picture, notices = read_picture(saved(Image.fromarray(values)))
    np.testing.assert_allclose(picture, values / 255)
    assert notices == ()


@pytest.mark.parametrize("kind", pictures.FORMATS)
def test_a_large_picture_is_scaled_down_with_a_notice(kind):
    picture, notices = read_picture(saved(Image.new("RGB", (1200, 600), "white"), kind))
    np.testing.assert_allclose(picture, np.ones((128, 256)), atol=0.01)
    assert "1200 x 600 to 256 x 128" in notices[0]


def test_a_huge_picture_is_refused_before_it_is_decoded(monkeypatch):
    content = saved(Image.new("1", (8000, 7000)))
    monkeypatch.setattr(ImageFile.ImageFile, "load", lambda _: pytest.fail("decoded"))
    with pytest.raises(InputError, match="50 million pixels"):
        read_picture(content)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"x,y\n1,2\n", "not a picture"),
        (b"", "not a picture"),
        (saved(Image.effect_noise((64, 64), 50))[:500], "damaged"),
        (saved(Image.new("L", (3, 40))), "at least 16"),
    ],
    ids=["text", "empty", "cut short", "tiny"],
)
def test_a_file_that_cannot_be_used_is_told_why(content, cause):
    with pytest.raises(InputError, match=cause):
        read_picture(content)


def test_sixteen_bit_pictures_are_not_clipped():
    ramp = np.tile(np.linspace(0, 60000, 16).astype(np.uint16), (16, 1))
    np.testing.assert_allclose(read_picture(saved(Image.fromarray(ramp)))[0], ramp / 60000, atol=1e-6)


@pytest.mark.parametrize("mode", ["RGBA", "LA", "P"])
@pytest.mark.parametrize("level", [0, 255])
def test_a_shape_contrasts_with_its_transparent_background(mode, level):
    pixels = np.full((32, 32, 4), level, np.uint8)
    pixels[..., 3] = 0
    pixels[8:24, 8:24, 3] = 255
    picture, _ = read_picture(saved(Image.fromarray(pixels).convert(mode)))
    np.testing.assert_array_equal(picture, np.where(pixels[..., 3], level, 255 - level) / 255)


def test_a_phone_photograph_above_the_pixel_limit_is_decoded_at_reduced_size():
    picture, notices = read_picture(saved(Image.linear_gradient("L").resize((8160, 6144)), "JPEG"))
    np.testing.assert_allclose(picture[:, 0], np.linspace(0, 1, 192), atol=0.02)
    assert notices == ("The picture was scaled down from 8160 x 6144 to 256 x 192.",)


@pytest.mark.filterwarnings("ignore:Corrupt EXIF")
@pytest.mark.parametrize("tag", [0x010F, 0x011A, 0x0128, 0x8769], ids=hex)
@pytest.mark.parametrize("field_type", range(1, 13))
def test_a_mistyped_exif_tag_does_not_prevent_rotation(tag, field_type):
    entries = struct.pack("<HHII", 0x0112, 3, 1, 6) + struct.pack("<HHII", tag, field_type, 1, 38)
    exif = b"Exif\0\0II*\0" + struct.pack("<IH", 8, 2) + entries + bytes(4) + b"\1" * 8
    assert read_picture(saved(Image.new("L", (64, 32)), "JPEG", exif=exif))[0].shape == (64, 32)


def test_an_encoded_picture_is_read_back_within_half_a_grey_level():
    picture = np.random.default_rng(0).uniform(-0.2, 1.2, (32, 48))
    np.testing.assert_allclose(read_picture(encode_png(picture))[0], picture.clip(0, 1), atol=0.5 / 255)


def test_a_photograph_taken_sideways_is_turned_upright():
    exif = Image.Exif()
    exif[0x0112] = 6
    assert read_picture(saved(Image.new("L", (64, 32)), "JPEG", exif=exif))[0].shape == (64, 32)
