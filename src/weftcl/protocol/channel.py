"""The socket between the driver and a compiler process.

The driver sends `(working folder, operation, *arguments)`. The compiler answers `RECEIVED` at once,
and later `(True, result)` or `(False, log)`.
"""

from _socket import MSG_NOSIGNAL, socket
from typing import Any

from weftcl.protocol.encoding import decode, encode

RECEIVED = "received"

_LENGTH_BYTES = 8


def send(channel: socket, message: object) -> None:
    data = encode(message)
    channel.sendall(len(data).to_bytes(_LENGTH_BYTES, "little") + data, MSG_NOSIGNAL)


def receive(channel: socket) -> Any:
    """Raises ConnectionError if the other side has gone."""
    length = int.from_bytes(_read(channel, _LENGTH_BYTES), "little")
    return decode(_read(channel, length))


def _read(channel: socket, length: int) -> bytearray:
    data = bytearray(length)
    rest = memoryview(data)
    while rest:
        count = channel.recv_into(rest)
        if count == 0:
            raise ConnectionResetError
        rest = rest[count:]
    return data
