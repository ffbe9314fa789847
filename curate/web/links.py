"""Links that outlast a restart.

The token changes at each start, and an earlier one reads nothing. The server takes the port that it had, and
sends an earlier link on to the present one, but only for a program of the user who started it. So someone who
took the port meanwhile, and was sent a token, gains nothing by it.
"""

import os
import socket
from contextlib import suppress
from pathlib import Path

import psutil
from pydantic import BaseModel, Field

from curate.errors import UsageError
from curate.files import hash_values, write_atomically
from curate.web import server

_LINKS_KEPT = 200


class _Remembered(BaseModel):
    port: int = Field(default=0, ge=0, le=65535)
    token_hashes: list[str] = []


class EarlierLinks:
    """Kept with the user and not in the dataset, which may be shared or read-only."""

    def __init__(self, folder: Path) -> None:
        state = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state")
        self._path = state / "curate" / "links" / f"{hash_values(str(folder.resolve()))[:32]}.json"
        self._remembered = _Remembered()
        self.warnings: list[str] = []
        with suppress(OSError, ValueError):
            self._remembered = _Remembered.model_validate_json(self._path.read_bytes())

    def listen(self, port: int) -> socket.socket:
        """On `port`, or if that is 0, on the port of the earlier links."""
        if not port and self._remembered.port:
            try:
                return server.listen(self._remembered.port)
            except UsageError:
                self.warnings.append(
                    f"Port {self._remembered.port}, which has this dataset's earlier links and selection, is "
                    "in use. To have them back, stop what uses it and start again."
                )
        return server.listen(port)

    def add(self, listener: socket.socket, token: str) -> None:
        port = self._remembered.port if self.warnings else listener.getsockname()[1]
        hashes = [*self._remembered.token_hashes, hash_values(token)][-_LINKS_KEPT:]
        try:
            write_atomically(self._path, _Remembered(port=port, token_hashes=hashes).model_dump_json())
        except OSError as error:
            self.warnings.append(
                f"{self._path} cannot be written ({error.strerror}), so this link ends with the command."
            )

    def admits(self, token: str, client: tuple[str, int]) -> bool:
        return hash_values(token) in self._remembered.token_hashes and _is_own_program(client)


def _is_own_program(address: tuple[str, int]) -> bool:
    user = psutil.Process().username()
    for process in psutil.process_iter(["username"]):
        with suppress(psutil.Error):
            if process.info["username"] == user and any(
                each.laddr == address and each.status == psutil.CONN_ESTABLISHED
                for each in process.net_connections("tcp4")
            ):
                return True
    return False
