"""The packed feature stream, and concealment of the packets that it loses.

A header (`SL`, a version, the codec's id, the number of frames and a CRC-16) is followed by packets with
no padding between them. A packet is the codes of two blocks, least significant bit first, and a 4-bit
CRC. The CRC is inverted, so that a packet which a transport replaced with zeros counts as lost.
"""

import struct
from binascii import crc_hqx
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from recognizer.errors import RecognizerError
from recognizer.stages.coding.quantiser import Codes, Quantiser, in_blocks

MAGIC = b"SL\x01"
ID_BYTES = 4
MAX_FRAMES = 2**16 - 1
BLOCKS_PER_PACKET = 2
CRC_BITS = 4
CRC_POLYNOMIAL = 0b10011
"""X⁴ + X + 1."""
_HEADER = struct.Struct(f"<{len(MAGIC)}s{ID_BYTES}sH")
HEADER_BYTES = _HEADER.size + 2


class StreamError(RecognizerError):
    """A feature stream or a codec is damaged, or they do not belong together."""


@dataclass(frozen=True)
class Received:
    codes: Codes
    """With lost packets concealed."""
    frames: int
    lost_packets: int


def stream_bytes(quantiser: Quantiser, frames: int) -> int:
    return HEADER_BYTES + -(-_packets(quantiser, frames) * _packet_bits(quantiser) // 8)


def pack(quantiser: Quantiser, codes: Codes, frames: int, codec_id: bytes) -> bytes:
    if frames > MAX_FRAMES:
        raise StreamError(f"a stream holds at most {MAX_FRAMES} frames, not {frames}")
    column, place = _layout(quantiser.widths)
    payload = in_blocks(codes[:, column] >> place & 1, BLOCKS_PER_PACKET)
    header = _HEADER.pack(MAGIC, codec_id, frames)
    packets = np.packbits(np.hstack([payload, crc(payload) ^ 1]), bitorder="little")
    return header + crc_hqx(header, 0).to_bytes(2) + packets.tobytes()


def unpack(quantiser: Quantiser, data: bytes, codec_id: bytes) -> Received:
    if len(data) < HEADER_BYTES or not data.startswith(MAGIC):
        raise StreamError("this is not a feature stream")
    if crc_hqx(data[:HEADER_BYTES], 0):
        raise StreamError("the stream's header is damaged")
    _, made_by, frames = _HEADER.unpack_from(data)
    if made_by != codec_id:
        raise StreamError("the stream was made with another codec; fetch the codec again")
    if not frames:
        raise StreamError("the stream holds no frames")
    if len(data) != (expected := stream_bytes(quantiser, frames)):
        raise StreamError(f"a stream of {frames} frames takes {expected} bytes, not {len(data)}")

    count = _packets(quantiser, frames) * _packet_bits(quantiser)
    bits = np.unpackbits(np.frombuffer(data, np.uint8, offset=HEADER_BYTES), count=count, bitorder="little")
    payload, checks = np.hsplit(bits.reshape(-1, _packet_bits(quantiser)).astype(np.int64), [-CRC_BITS])
    lost = (crc(payload) ^ 1 != checks).any(axis=1)
    if lost.all():
        raise StreamError("every packet of the stream is damaged")
    _, place = _layout(quantiser.widths)
    codes = np.add.reduceat(payload.reshape(-1, len(place)) << place, np.flatnonzero(place == 0), axis=1)
    return Received(conceal(codes[: -(-frames // quantiser.block)], lost), frames, int(lost.sum()))


def conceal(codes: Codes, lost_packets: NDArray[np.bool_]) -> Codes:
    """Fill the first half of each gap with the last good block, and the second half with the next one."""
    good = np.flatnonzero(~np.repeat(lost_packets, BLOCKS_PER_PACKET)[: len(codes)])
    if not good.size:
        return np.zeros_like(codes)
    return codes[good[np.searchsorted((good[:-1] + good[1:]) / 2, np.arange(len(codes)))]]


def crc(payload: NDArray[np.int64]) -> NDArray[np.int64]:
    """Each row of bits, first bit highest and times X⁴, modulo the polynomial. Highest bit first."""
    return payload @ _remainders(payload.shape[1]) & 1


@cache
def _remainders(length: int) -> NDArray[np.int64]:
    """The CRC of each single bit. A CRC is linear, so these add up to that of any packet."""
    remainder, remainders = 1 << CRC_BITS, []
    for _ in range(length):
        if remainder >> CRC_BITS:
            remainder ^= CRC_POLYNOMIAL
        remainders.append(remainder)
        remainder <<= 1
    return np.array(remainders[::-1])[:, None] >> np.arange(CRC_BITS)[::-1] & 1


def _layout(widths: Sequence[int]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """For each bit of a block, its column of the codes and its place in that number."""
    return np.repeat(np.arange(len(widths)), widths), np.concatenate([np.arange(w) for w in widths])


def _packets(quantiser: Quantiser, frames: int) -> int:
    return -(-frames // (quantiser.block * BLOCKS_PER_PACKET))


def _packet_bits(quantiser: Quantiser) -> int:
    return BLOCKS_PER_PACKET * sum(quantiser.widths) + CRC_BITS
