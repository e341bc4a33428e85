"""The framing of protobuf messages, which its library offers no way to skip through."""

from typing import BinaryIO

from google.protobuf.message import DecodeError

VARINT, FIXED64, SIZED, FIXED32 = 0, 1, 2, 5


def read_varint(file: BinaryIO) -> int:
    value = 0
    for shift in range(0, 70, 7):
        byte = file.read(1)
        if not byte:
            break
        value |= (byte[0] & 0x7F) << shift
        if byte[0] < 0x80:
            return value
    raise DecodeError("it is cut off")


def varint(value: int) -> bytes:
    encoded = bytearray()
    while value >= 0x80:
        encoded.append(value & 0x7F | 0x80)
        value >>= 7
    encoded.append(value)
    return bytes(encoded)
