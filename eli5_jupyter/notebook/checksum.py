"""Checksums that show whether a cell's source is what the kernel executed, without sending that source."""

import zlib

from .model import normalize_source


def compute_checksum(source: str) -> int:
    """Return the CRC-32 of the normalized `source`."""
    return zlib.crc32(normalize_source(source).strip().encode(errors="replace"))
