import io
import struct
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageOps
from pydicom import Dataset, uid

from curate.images.decode import decode
from curate.images.limits import Unreadable
from curate.images.png import decode_png
from tests.images.dicom_files import dicom
from tests.images.pictures import RAMP, output, saved
from tests.stages.build.tiny import picture

NOISE = np.random.default_rng(0).integers(0, 4096, (60, 80), dtype=np.uint16)


@pytest.mark.parametrize("format", ["PNG", "TIFF"])
@pytest.mark.parametrize("bits", [10, 12, 16])
def test_a_deep_ramp_stays_a_ramp(bits, format):
    deep = np.rint(RAMP * ((2**bits - 1) / 255)).astype(np.uint16)
    assert np.array_equal(output(saved(deep, format)), RAMP)


@pytest.mark.parametrize("mode", ["L", "LA", "RGB", "RGBA", "P"])
def test_every_png_mode_gives_the_same_grey(mode):
    assert np.array_equal(output(saved(Image.fromarray(RAMP).convert(mode))), RAMP)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_picture_is_set_upright_by_its_exif_tag(orientation, format):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    content = saved(picture(1, 80)[:48], format, exif=exif)
    upright = np.asarray(ImageOps.exif_transpose(Image.open(io.BytesIO(content))).convert("L"), int)
    assert upright.shape == ((80, 48) if orientation > 4 else (48, 80))
    assert np.abs(output(content) - upright).max() <= 1
    assert output(content, 12).shape == ((20, 12) if orientation > 4 else (12, 20))


def test_a_damaged_exif_block_is_ignored():
    assert np.array_equal(output(saved(RAMP, exif=b"Exif\0\0not a directory")), RAMP)


@pytest.mark.parametrize(
    ("kind", "white"), [("u1", 255), ("<u2", 65535), (">u2", 65535), ("<u2", 4095), ("<f4", 255)]
)
def test_a_tiff_in_which_white_is_zero_is_no_negative(kind, white):
    content = saved((white - np.rint(RAMP * (white / 255))).astype(kind), "TIFF")
    entry = struct.Struct(f"{'>' if content.startswith(b'MM') else '<'}HHIH")
    content = content.replace(entry.pack(262, 3, 1, 1), entry.pack(262, 3, 1, 0))
    assert np.array_equal(output(content), RAMP)


def test_released_images_rgba_among_them_match_pillow(sample_data):
    files = sorted((sample_data / "nih-originals").glob("*.png"))
    assert "RGBA" in {Image.open(file).mode for file in files}
    for file in files:
        expected = np.asarray(Image.open(file).convert("L").reduce(2), int)
        assert np.abs(output(file.read_bytes()) - expected).max() <= 1


@pytest.mark.parametrize("format", ["PNG", "JPEG"])
@pytest.mark.parametrize(
    ("shape", "expected"), [((900, 600), (96, 64)), ((601, 901), (64, 96)), ((40, 90), (40, 90))]
)
def test_the_shorter_side_is_reduced_and_never_enlarged(shape, expected, format):
    assert output(saved(np.zeros(shape, np.uint8), format), size=64).shape == expected


@pytest.mark.parametrize("format", ["PNG", "JPEG", "DICOM"])
@given(share=st.floats(0, 0.95))
def test_a_file_cut_short_anywhere_is_unreadable(format, share):
    content = dicom(NOISE) if format == "DICOM" else saved((NOISE >> 4).astype(np.uint8), format)
    with pytest.raises(Unreadable):
        decode(content[: int(share * len(content))])


def test_a_png_with_any_one_bit_changed_is_unreadable_or_the_same():
    content = saved(NOISE[:6, :8])
    right, refused = output(content), 0
    for place in range(len(content)):
        damaged = bytearray(content)
        damaged[place] ^= 1 << place % 8
        try:
            assert np.array_equal(output(bytes(damaged)), right), place
        except Unreadable:
            refused += 1
    assert refused > 0.9 * len(content)


def test_a_deep_png_of_many_megabytes_keeps_every_pixel():
    deep = np.tile(NOISE, (40, 30))
    assert np.array_equal(decode_png(saved(deep, compress_level=1)), deep)


@pytest.mark.parametrize("side", [9_000, 12_000, 60_000])
def test_a_huge_image_is_refused_from_its_header(side):
    content = bytearray(saved(RAMP))
    content[16:24] = struct.pack(">II", side, side)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    for huge in (bytes(content), dicom(NOISE, Rows=side, Columns=side)):
        with pytest.raises(Unreadable, match="over the limit of 80,000,000"):
            decode(huge)


@pytest.mark.parametrize("size", [512, 32])
@pytest.mark.parametrize("window", [None, (1500, 2001), (2048, 4096), (900, 3)])
def test_monochrome1_and_monochrome2_give_the_same_output(window, size):
    # DICOM's window is centred half a level below its stated centre, so the mirror of c is 4096 - c.
    plain = {"WindowCenter": window[0], "WindowWidth": window[1]} if window else {}
    mirrored = {"WindowCenter": 4096 - window[0], "WindowWidth": window[1]} if window else {}
    first = output(dicom(NOISE, **plain), size)
    assert np.array_equal(first, output(dicom(4095 - NOISE, "MONOCHROME1", **mirrored), size))
    assert first.std() > 10


@pytest.mark.parametrize("syntax", [uid.RLELossless, uid.JPEG2000Lossless, uid.JPEGBaseline8Bit])
def test_compressed_dicom_gives_the_same_picture(syntax):
    assert np.abs(output(dicom(RAMP, bits=8, syntax=syntax)).astype(int) - RAMP).max() <= 1


def test_rescale_comes_before_the_first_window():
    tags = {"RescaleSlope": 2, "RescaleIntercept": -100, "WindowCenter": [128, 0], "WindowWidth": [256, 9]}
    expected = np.clip(2 * RAMP.astype(int) - 100, 0, 255)
    assert np.array_equal(output(dicom(RAMP.astype(np.uint16), **tags)), expected)


def test_a_window_wider_than_the_picture_is_not_stretched():
    shown = output(dicom(RAMP.astype(np.uint16), WindowCenter=256, WindowWidth=512))
    assert (shown.min(), shown.max()) == (0, 127)


def test_a_voi_lookup_table_is_applied():
    table = Dataset()
    table.LUTDescriptor = [256, 0, 16]
    table.add_new("LUTData", "US", [level * level for level in range(256)])
    shown = output(dicom(RAMP.astype(np.uint16), VOILUTSequence=[table]))
    assert np.abs(shown - RAMP.astype(float) ** 2 / 257).max() <= 0.51


@pytest.mark.parametrize(
    "content",
    [
        dicom(RAMP, bits=8),
        dicom(RAMP.astype(np.int16) * 4 - 500),
        dicom(RAMP.astype(np.uint16) * 16, WindowCenter=0, WindowWidth=0),
        dicom(RAMP.astype(np.uint16) * 257, bits=16, syntax=uid.JPEG2000Lossless),
        dicom(np.dstack([RAMP] * 3), "RGB", bits=8),
    ],
    ids=["8 bits", "signed", "empty window", "JPEG 2000", "colour"],
)
def test_dicom_without_a_usable_window_spans_black_to_white(content):
    assert np.array_equal(output(content), RAMP)


@pytest.mark.filterwarnings("ignore:Invalid value")
@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        ({"ViewPosition": "PA", "PatientAge": "058Y", "PatientSex": "F"}, ("PA", 58, "F")),
        ({"ViewPosition": "LL", "PatientAge": "018M", "PatientSex": "O"}, ("LATERAL", 1, None)),
        ({"ViewPosition": "RLD", "PatientAge": "148"}, ("OTHER", None, None)),
        ({"PatientBirthDate": "19600701", "StudyDate": "20200630"}, (None, 59, None)),
    ],
)
def test_view_age_and_sex_come_from_the_tags(tags, expected):
    header = decode(dicom(NOISE, **tags)).header
    assert (header.view, header.age, header.sex) == expected


def test_several_frames_are_refused():
    with pytest.raises(Unreadable, match="several frames"):
        decode(dicom(np.stack([NOISE, NOISE])))
