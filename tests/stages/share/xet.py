"""The two binary formats that `hf_xet` uploads, read far enough to put its files together again."""

import struct

_RECORD = 48
_END = b"\xff" * 32
_HAS_PROOFS, _HAS_CHECKSUM = 1 << 31, 1 << 30


def split_chunks(xorb):
    """A xorb is a run of chunks, each after eight bytes that give its length. These are not compressed."""
    chunks, at = [], 0
    while at < len(xorb) and xorb[at] == 0:
        size = int.from_bytes(xorb[at + 1 : at + 4], "little")
        chunks.append(xorb[at + 8 : at + 8 + size])
        at += 8 + size
    return chunks


def assemble_files(shard, xorbs):
    """Xet's shard lists each file as ranges of chunks in xorbs."""
    at = _RECORD
    while shard[at : at + 32] != _END:
        flags, count = struct.unpack_from("<32xII", shard, at)
        ranges = struct.iter_unpack("<4Q8xII", shard[at + _RECORD : at + _RECORD * (count + 1)])
        yield b"".join(
            chunk
            for *words, start, end in ranges
            for chunk in xorbs["".join(f"{word:016x}" for word in words)][start:end]
        )
        at += _RECORD * (1 + count + count * bool(flags & _HAS_PROOFS) + bool(flags & _HAS_CHECKSUM))
