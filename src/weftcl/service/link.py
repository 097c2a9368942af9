"""Messages over a socket: each is its length, then its bytes."""

from _socket import MSG_DONTWAIT, MSG_NOSIGNAL, socket
from collections.abc import Iterator

from weftcl.protocol.messages import LENGTH_BYTES

_PIECE_BYTES = 2**18


def frame(message: bytes) -> bytes:
    return len(message).to_bytes(LENGTH_BYTES, "little") + message


class Link:
    """The service's end of a socket. It never waits, whatever the other end does."""

    def __init__(self, end: socket) -> None:
        self.socket = end
        self.is_open = True
        self.unsent = bytearray()
        self._received = bytearray()

    def send(self, message: bytes) -> None:
        self.unsent += frame(message)
        self.flush()

    def flush(self) -> None:
        try:
            while self.unsent:
                del self.unsent[: self.socket.send(self.unsent, MSG_DONTWAIT | MSG_NOSIGNAL)]
        except BlockingIOError:
            return
        except OSError:  # The other end has gone, as `receive` will find.
            self.unsent.clear()

    def receive(self) -> Iterator[bytearray]:
        """The messages that have arrived. At the end of the stream it clears `is_open`."""
        data = self._received
        try:
            while piece := self.socket.recv(_PIECE_BYTES, MSG_DONTWAIT):
                data += piece
            self.is_open = False
        except BlockingIOError:
            pass
        except OSError:
            self.is_open = False
        while len(data) >= (end := LENGTH_BYTES + int.from_bytes(data[:LENGTH_BYTES], "little")):
            message = data[LENGTH_BYTES:end]
            del data[:end]
            yield message
