"""Archives that are whole but that curate cannot open, each with the cause and a remedy."""

import re
import zipfile

_UNPACK = "Unpack it into the source folder with 7-Zip (7z x {})"
_IN_PARTS = "is one part of a split archive. Put all the parts in one folder. " + _UNPACK
_READABLE = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA)
_DEFLATE64 = 9
_BY_NAME = {
    r"\.(zip|7z|tar|gz|tgz)\.0*01$": _IN_PARTS,
    r"\.(zip|tar|gz|tgz)\.(part.?)?(aa|00)$": "is one part of a split archive. Join them in order with cat",
    r"\.7z$": "is a 7z archive, which curate does not open. " + _UNPACK,
    r"\.rar$": "is a RAR archive, which curate does not open. " + _UNPACK,
    r"\.(tar\.zst|tzst)$": "is compressed with Zstandard, which curate does not read. Unpack it (tar -xf {})",
}
_UNOPENED = re.compile("|".join(_BY_NAME), re.IGNORECASE)
# A zipped table is read wherever it lies.
_ARCHIVE = re.compile(r"(?<!\.csv)(?<!\.tsv)\.(zip|7z|rar|tgz|tar(\.\w+)?)$", re.IGNORECASE)


def by_name(path: str) -> str | None:
    if not _UNOPENED.search(path):
        return None
    advice = next(text for end, text in _BY_NAME.items() if re.search(end, path, re.IGNORECASE))
    return _sentence(path, advice)


def in_parts(path: str) -> str:
    return _sentence(path, _IN_PARTS)


def by_member(path: str, member: zipfile.ZipInfo) -> str | None:
    if member.flag_bits & 1:
        return _sentence(path, "needs a password. " + _UNPACK)
    if member.compress_type in _READABLE:
        return None
    method = "Deflate64" if member.compress_type == _DEFLATE64 else f"method {member.compress_type}"
    return _sentence(path, f"is compressed with {method}, which curate does not read. " + _UNPACK)


def nested(path: str, members: list[str]) -> str | None:
    if inner := next(filter(_ARCHIVE.search, members), None):
        return (
            f"{path} holds another archive, {inner}, and curate does not open one archive inside another. "
            f"Unpack {path} into the source folder."
        )
    return None


def _sentence(path: str, text: str) -> str:
    return f"{path} {text.format(path)}."
