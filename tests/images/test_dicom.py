import io
from contextlib import suppress

import numpy as np
import pydicom
import pytest
from pydicom import Dataset, uid
from pydicom.encaps import encapsulate, get_frame

from curate.images.decode import decode
from curate.images.dicom_headers import Header, read_header
from curate.images.limits import Unreadable
from curate.images.normalise import normalise
from curate.images.views import view_of
from tests.images.dicom_files import dicom, lookup_table
from tests.images.pictures import RAMP, output, saved

LEVELS = np.arange(256)
WORDS = RAMP.astype(np.uint16)
DEEP = np.rint(RAMP * (4095 / 255)).astype(np.uint16)
SIGNED = DEEP.astype(np.int16) - 2048
WINDOW = {"WindowCenter": 2048, "WindowWidth": 4096}
SQUARES = LEVELS**2 // 255
LOSSLESS = [uid.JPEGLosslessSV1, uid.JPEGLossless, uid.JPEGLSLossless]


def voi(descriptor, entries, kind="<u2", pixels=WORDS):
    return dicom(pixels, VOILUTSequence=lookup_table(descriptor, entries.astype(kind).tobytes()))


def palette(bits, kind, scale):
    tags = {}
    for colour, entries in {"Red": 255 - LEVELS, "Green": 255 - LEVELS, "Blue": 0 * LEVELS}.items():
        tags[f"{colour}PaletteColorLookupTableDescriptor"] = [256, 0, bits]
        tags[f"{colour}PaletteColorLookupTableData"] = (entries * scale).astype(kind).tobytes()
    return dicom(RAMP, "PALETTE COLOR", 8, **tags)


def padded(pixels, *levels):
    """A ramp whose first columns are padding, and whose next is its darkest."""
    pixels = pixels.copy()
    pixels[:, : len(levels) + 1] = [*levels, pixels[0, 0]]
    return pixels


def without_start(count):
    return np.where(count >= LEVELS, 0, LEVELS)


# The file, and the row that a viewer shows.
SHOWN = {
    "narrow table": (voi([256, 0, 12], 1000 + 4 * LEVELS), (1000 + 4 * LEVELS) * 255 / 4095),
    "narrow 16-bit table": (voi([256, 0, 16], 9000 + 80 * LEVELS), (9000 + 80 * LEVELS) / 257),
    "8-bit entries as bytes": (voi([256, 0, 8], SQUARES, "u1"), SQUARES),
    "8-bit entries as words": (voi([4096, 0, 8], np.arange(4096) // 16, pixels=DEEP), LEVELS),
    "overstated bits": (voi([256, 0, 16], DEEP[0]), LEVELS),
    "understated bits": (voi([256, 0, 10], DEEP[0]), LEVELS),
    "65,536 entries": (voi([0, 0, 16], np.arange(65536).clip(0, 255) * 257), LEVELS),
    "table from below zero": (voi([4096, -2048, 12], np.arange(4096), pixels=SIGNED), LEVELS),
    "modality table": (
        dicom(WORDS, ModalityLUTSequence=lookup_table([256, 0, 16], (SQUARES * 16).tolist()), **WINDOW),
        SQUARES * 16 * 255 / 4095,
    ),
    "negative slope": (dicom(DEEP, RescaleSlope=-1, RescaleIntercept=4095), 255 - LEVELS),
    "negative slope and window": (
        dicom(DEEP, RescaleSlope=-1, RescaleIntercept=4095, **WINDOW),
        255 - LEVELS,
    ),
    "slope alone": (dicom(DEEP // 2, RescaleSlope=2, **WINDOW), LEVELS),
    "empty tags": (
        dicom(
            DEEP, RescaleSlope="", RescaleIntercept="", VOILUTFunction="", PixelPaddingValue=None, **WINDOW
        ),
        LEVELS,
    ),
    "empty sequences": (dicom(DEEP, VOILUTSequence=[Dataset()], ModalityLUTSequence=[]), LEVELS),
    "sigmoid": (
        dicom(DEEP, VOILUTFunction="SIGMOID", **WINDOW),
        255 / (1 + np.exp(-4 * (DEEP[0] - 2048.0) / 4096)),
    ),
    "padding": (dicom(padded(WORDS + 500, 4095), PixelPaddingValue=4095), without_start(1)),
    "padding range": (
        dicom(
            padded(WORDS.astype(np.int16), -2000, -1990),
            PixelPaddingValue=-2000,
            PixelPaddingRangeLimit=-1990,
        ),
        without_start(2),
    ),
    "padding of a negative": (
        dicom(padded(755 - WORDS, 0), "MONOCHROME1", PixelPaddingValue=0),
        without_start(1),
    ),
    "padding that does not occur": (dicom(WORDS, PixelPaddingValue=4095), LEVELS),
    "palette": (palette(16, "<u2", 257), 0.886 * (255 - LEVELS)),
    "palette of bytes": (palette(8, "u1", 1), 0.886 * (255 - LEVELS)),
    "palette of 8-bit words": (palette(8, "<u2", 1), 0.886 * (255 - LEVELS)),
    "inverse": (dicom(DEEP, PresentationLUTShape="INVERSE"), 255 - LEVELS),
    "inverse said twice": (dicom(DEEP, "MONOCHROME1", PresentationLUTShape="INVERSE"), 255 - LEVELS),
    "identity on a negative": (dicom(DEEP, "MONOCHROME1", PresentationLUTShape="IDENTITY"), LEVELS),
}


@pytest.mark.parametrize("case", SHOWN)
def test_pixels_are_what_a_viewer_shows(case):
    content, expected = SHOWN[case]
    assert np.abs(output(content) - expected).max() <= 1
    assert decode(content).polarity_in_doubt == (case in ("inverse", "identity on a negative"))


@pytest.mark.parametrize("syntax", LOSSLESS)
@pytest.mark.parametrize(
    ("pixels", "photometric", "bits"),
    [
        (RAMP, "MONOCHROME2", 8),
        (DEEP, "MONOCHROME2", 12),
        (SIGNED, "MONOCHROME2", 12),
        (WORDS * 257, "MONOCHROME2", 16),
        (np.dstack([RAMP] * 3), "RGB", 8),
    ],
)
def test_lossless_jpeg_gives_the_very_picture(pixels, photometric, bits, syntax):
    assert np.array_equal(output(dicom(pixels, photometric, bits, syntax)), RAMP)


@pytest.mark.parametrize("syntax", [uid.JPEGExtended12Bit, uid.JPEGLSNearLossless, uid.HTJ2KLossless])
def test_other_compressions_of_twelve_bits_decode(syntax):
    assert np.abs(output(dicom(DEEP, syntax=syntax, **WINDOW)) - LEVELS).max() <= 1


@pytest.mark.parametrize("syntax", LOSSLESS)
def test_a_damaged_frame_is_an_unreadable_file_and_never_the_end_of_the_process(syntax):
    file = pydicom.dcmread(io.BytesIO(dicom(DEEP, syntax=syntax)))
    frame = get_frame(file.PixelData, 0)

    def decode_with(changed):
        file.PixelData, content = encapsulate([changed]), io.BytesIO()
        file.save_as(content)
        return decode(content.getvalue())

    with pytest.raises(Unreadable, match="cut short"):
        decode_with(frame[: len(frame) // 2])
    for at in range(80):
        with suppress(Unreadable):
            assert (
                decode_with(frame[:at] + bytes([frame[at] ^ 16]) + frame[at + 1 :]).pixels.shape == RAMP.shape
            )


def stripped(form):
    whole = dicom(DEEP, ViewPosition="PA")
    if form in ("no preamble", "no prefix"):
        return whole[128 if form == "no preamble" else 132 :]
    file, content = Dataset(pydicom.dcmread(io.BytesIO(whole))), io.BytesIO()
    if form == "big-endian":
        file.PixelData = DEEP.byteswap().tobytes()
    file = Dataset({element.tag: element for element in file})
    pydicom.dcmwrite(content, file, implicit_vr=form == "implicit", little_endian=form != "big-endian")
    return (whole[:132] if form == "no syntax" else b"") + content.getvalue()


@pytest.mark.parametrize(
    "form", ["no preamble", "no prefix", "no syntax", "implicit", "explicit", "big-endian"]
)
def test_a_file_without_its_opening_is_read(form):
    assert np.array_equal(output(stripped(form)), RAMP)
    assert read_header(stripped(form)).view == "PA"


def test_a_header_gives_pseudonyms_without_the_pixels():
    tags = {"PatientID": "H123 ", "StudyInstanceUID": "1.2.3", "PatientAge": "061Y", "Manufacturer": "Acme"}
    # Splits follow from these, so they may never change.
    expected = Header("patient-d0967a6d8f329d37", "study-dc59ebde0a4b1eab", age=61, manufacturer="Acme")
    assert read_header(dicom(DEEP, **tags)[:-5000]) == expected
    assert read_header(dicom(DEEP, PatientID="Anonymous")) == Header()
    assert read_header(saved(RAMP)) is read_header(b"") is None


@pytest.mark.parametrize(
    ("position", "code", "meaning", "view"),
    [
        ("", "272479007", "", "PA"),
        ("", "R-10206", "", "AP"),
        ("", "399173006", "", "LATERAL"),
        ("", "local", "Postero-anterior", "PA"),
        ("", "399059000", "postero-anterior oblique", "OTHER"),
        ("", "399033003", "frontal", None),
        ("AP", "399033003", "frontal", "AP"),
    ],
)
def test_a_coded_view_is_read(position, code, meaning, view):
    item = Dataset()
    item.CodeValue, item.CodeMeaning = code, meaning
    assert read_header(dicom(DEEP, ViewPosition=position, ViewCodeSequence=[item])).view == view


@pytest.mark.parametrize(
    ("view", "phrases"),
    [
        ("PA", ["Thorax PA", "CHEST P.A.", "pa_erect", "posterior-anterior (standing)"]),
        ("AP", ["AP Supine", "AP erect", "Portable AP semi-upright", "a/p"]),
        ("LATERAL", ["left lateral", "Chest LAT"]),
        ("OTHER", ["PA LLD", "AP RLD", "left lateral decubitus", "AP lordotic", "RAO"]),
        (None, ["PA and lateral", "PA/LAT", "not PA", "hand PA", "supine", ""]),
    ],
)
def test_a_phrase_names_a_view_only_where_it_leaves_no_doubt(view, phrases):
    assert {phrase: view_of(phrase) for phrase in phrases} == dict.fromkeys(phrases, view)


def test_a_rescale_needs_only_one_of_its_tags():
    window = {"WindowCenter": 2048, "WindowWidth": 4096}
    half = np.array([[0, 2047]], np.uint16)
    assert normalise(decode(dicom(half, RescaleSlope=2, **window)), None).tolist() == [[0, 255]]
    assert normalise(decode(dicom(half, RescaleIntercept=2048, **window)), None).tolist() == [[128, 255]]


@pytest.mark.parametrize(
    ("photometric", "entries", "expected"),
    [
        ("MONOCHROME2", range(4095, -1, -1), [255, 191, 0]),
        ("MONOCHROME1", range(4095, -1, -1), [255, 191, 0]),
        ("MONOCHROME2", [round(4095 * (n / 4095) ** 0.5) for n in range(4096)], [0, 128, 255]),
    ],
)
def test_a_presentation_table_is_the_last_step(photometric, entries, expected):
    table = lookup_table([4096, 0, 12], list(entries))
    file = dicom(np.array([[0, 1024, 4095]], np.uint16), photometric, PresentationLUTSequence=table)
    assert normalise(decode(file), None).tolist() == [expected]


EDGES = ("UpperHorizontal", "LowerHorizontal", "LeftVertical", "RightVertical")
RECTANGLE = {f"Shutter{name}Edge": edge for name, edge in zip(EDGES, (2, 4, 1, 3), strict=True)}
CIRCLE = {"CenterOfCircularShutter": [2, 3], "RadiusOfCircularShutter": 1}


@pytest.mark.parametrize(
    ("shape", "tags", "shown"),
    [
        ("RECTANGULAR", RECTANGLE, ".... ###. ###. ###."),
        ("CIRCULAR", CIRCLE, "..#. .### ..#. ...."),
        (["RECTANGULAR", "CIRCULAR"], RECTANGLE | CIRCLE, ".... .##. ..#. ...."),
        ("POLYGONAL", {"VerticesOfThePolygonalShutter": [1, 1, 1, 4, 4, 4]}, "#### .### ..## ...#"),
        ("RECTANGULAR", dict.fromkeys(RECTANGLE, 0), "#### #### #### ####"),
    ],
)
def test_a_shutter_hides_what_lies_outside_it(shape, tags, shown):
    pixels = decode(dicom(np.full((4, 4), 200, np.uint8), bits=8, ShutterShape=shape, **tags)).pixels
    assert " ".join("".join("#" if level else "." for level in row) for row in pixels) == shown


@pytest.mark.parametrize(
    ("tags", "shape"),
    [
        ({"PixelAspectRatio": [2, 1]}, (20, 20)),
        ({"ImagerPixelSpacing": [0.1, 0.2]}, (10, 40)),
        ({"PixelSpacing": [0.1394, 0.139]}, (10, 20)),
        ({"PixelSpacing": [0, 0]}, (10, 20)),
    ],
)
def test_pixels_come_out_square(tags, shape):
    picture = decode(dicom(np.zeros((10, 20), np.uint8), bits=8, **tags))
    assert picture.pixels.shape == (picture.height, picture.width) == shape


@pytest.mark.parametrize(("stated", "age"), [("000Y", None), ("003D", 0), ("011M", 0)])
def test_an_age_of_no_years_is_unknown(stated, age):
    header = decode(dicom(np.zeros((2, 2), np.uint8), bits=8, PatientAge=stated)).header
    assert (header.age, header.burned_in) == (age, False)
