"""Small records for the tests, and bytes laid out by hand from the formats' descriptions."""

import struct
import zlib
from functools import cache

import numpy as np

from isoquality.records import (
    Record,
    Representation,
    check_record,
    encode_pixels,
    write_record,
)

WIDTH, HEIGHT = 16, 12


def pixels(seed=0, shape=(HEIGHT, WIDTH), depth=8):
    kind = np.uint8 if depth == 8 else np.uint16
    return np.random.default_rng(seed).integers(0, 2**depth, shape).astype(kind)


@cache
def image(codec="png", seed=0):
    return encode_pixels(pixels(seed), codec)


def eye(side="left", codec="png", **fields):
    usual = {"kind": "uncropped", "captured": "2024-02-29T01:02:03Z", "agency": "LAB"}
    return Representation(**{"eye": side, "image": image(codec, len(side)), **usual, **fields})


def record(*items):
    return Record(
        representations=items or (eye(),), transaction={"destination": "HQ", "originator": "LAB"}
    )


def written(format, *items):
    return write_record(record(*items), format).data


def ids(data, severity=None, **options):
    findings = check_record(data, **options).findings
    return {finding.id for finding in findings if severity in (None, finding.severity)}


def patched(data, offset, new):
    return data[:offset] + new + data[offset + len(new) :]


def replaced(data, old, new):
    assert old in data
    return data.replace(old, new, 1)


def tlv(tag, *parts):
    value = b"".join(parts)
    size = len(value).to_bytes((len(value).bit_length() + 7) // 8 or 1)
    return (
        bytes.fromhex(tag) + (size if len(value) < 128 else bytes([128 + len(size)]) + size) + value
    )


def png_claiming(width, height, interlace=0):
    chunk = b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, interlace)
    return patched(image().data, 12, chunk + zlib.crc32(chunk).to_bytes(4))


def iso2011(content, code=14, size=(WIDTH, HEIGHT), depth=8, properties=0, quality=(), kind=1):
    """One left eye, with no date. Its image starts at byte 68 if it has no quality block."""
    body = b"\xff" * 9 + bytes(5) + bytes([len(quality)])
    body += b"".join(struct.pack(">BHH", *block) for block in quality)
    body += struct.pack(">HBBBBHHBHHH", 1, 2, kind, code, properties, *size, depth, 0, 65535, 65535)
    body += bytes(12) + len(content).to_bytes(4) + content
    lengths = struct.pack(">IHBBI", len(body) + 20, 1, 0, 1, len(body) + 4)
    return b"IIR\x00020\x00" + lengths + body


def iso2005(*eyes, code=14, size=(WIDTH, HEIGHT), depth=8, properties=0, polar=0, device=b""):
    """Each eye is its label and its images."""
    body = b""
    for label, *contents in eyes:
        body += struct.pack(">BH", label, len(contents))
        for number, content in enumerate(contents, 1):
            body += struct.pack(">HBHHI", number, 254, 65535, 65535, len(content)) + content
    fields = 45 + len(body), 0, len(eyes), 45, properties, 0, code, *size, depth, polar, device
    return b"IIR\x00010\x00" + struct.pack(">IHBHHHHHHBB16s", *fields) + body


def der_members():
    """A right eye of 2019-09-18, hour 13, with its range unassigned."""
    return {
        "eye": bytes.fromhex("800101"),
        "kind": bytes.fromhex("A103800101"),
        "plain": bytes.fromhex("820108 A303800102 840101 850101 860100"),
        "date": bytes.fromhex("A70D 800207E3 810109 820112 83010D"),
        "image": tlv("88", image().data),
        "range": bytes.fromhex("A903810100"),
    }


def der(**members):
    block = tlv("30", *(der_members() | members).values())
    return tlv("66", bytes.fromhex("A007800103810207E3"), tlv("A1", block))


def dg4(*blocks, header="800201018101108201028702010188020009", count=None, after=b""):
    templates = [tlv("7F60", tlv("A1", bytes.fromhex(header)), block) for block in blocks]
    stated = tlv("02", bytes([len(blocks) if count is None else count]))
    return tlv("76", tlv("7F61", stated, *templates), after)


def tagged(type, fields, content=None):
    """In `fields`, a comma separates items and a semicolon subfields."""
    text = "".join(f"\x1d{type}.{n:03}:{value}" for n, value in fields.items() if value is not None)
    body = text.translate({ord(","): 0x1F, ord(";"): 0x1E}).encode()
    body += b"" if content is None else f"\x1d{type}.999:".encode() + content
    head = f"{type}.001:".encode()
    return head + f"{len(head) + 8 + len(body) + 1:08}".encode() + body + b"\x1c"


def ansi(iris=None, header=None, content=None):
    first = {2: "0502", 3: "1,1;17,1", 4: "IRIS", 5: 20240229, 7: "DAI", 8: "ORI", 9: "TCN"}
    second = {2: 1, 3: 2, 4: "SRC", 5: 20240229, 6: WIDTH, 7: HEIGHT, 8: 0, 9: 1, 10: 1}
    second |= {11: "PNG", 12: 8, 13: "GRAY"} | (iris or {})
    content = image().data if content is None else content or None
    return tagged(1, first | {11: "00.00", 12: "00.00"} | (header or {})) + tagged(
        17, second, content
    )
