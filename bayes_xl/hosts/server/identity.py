"""This user's server: its port, token and command line. The files are readable by their owner alone."""

import contextlib
import json
import secrets
import socket
import sys
import zlib
from dataclasses import asdict, replace
from pathlib import Path

from bayes_xl.errors import BayesError
from bayes_xl.hosts.files import write_atomically
from bayes_xl.hosts.server.client import CONNECTION_FILE, Client
from bayes_xl.immutable import immutable
from bayes_xl.resources import user_folder

_PORTS = range(20_000, 32_000)  # below those that the systems lend to outgoing connections


@immutable
class Identity:
    port: int
    token: str

    @property
    def origin(self) -> str:
        return f"https://localhost:{self.port}"


def folder() -> Path:
    return user_folder("server")


def stored() -> Identity | None:
    try:
        return Identity(**json.loads((folder() / CONNECTION_FILE).read_text(encoding="utf-8")))
    except (FileNotFoundError, ValueError, TypeError):
        return None


def establish(port: int | None = None) -> Identity:
    """The stored identity, made on first use. `port` replaces the stored one."""
    before = stored()
    identity = before or Identity(port or _free_port(), secrets.token_urlsafe(32))
    identity = replace(identity, port=port or identity.port)
    if identity != before:
        write_private(folder() / CONNECTION_FILE, json.dumps(asdict(identity)).encode())
    return identity


def write_private(path: Path, content: bytes) -> None:
    path.touch(mode=0o600)
    path.chmod(0o600)
    write_atomically(path, content)


def command() -> list[str]:
    """Starts the server with no console, and with no module taken from the current folder."""
    python = Path(sys.executable)
    windowless = python.with_name("pythonw.exe")
    program = windowless if windowless.exists() else python
    return [str(program), "-P", "-m", "bayes_xl", "serve", "--home", str(folder().parent.absolute())]


def client() -> Client:
    return Client(folder(), command())


def listen(port: int) -> socket.socket:
    # asyncio turns off Nagle's algorithm, which costs 40 ms a call, only where the protocol is named.
    listener = socket.socket(socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    if sys.platform == "win32":
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_EXCLUSIVEADDRUSE, 1)
    else:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)  # to restart at once after a kill
    try:
        listener.bind(("127.0.0.1", port))
        listener.listen()
    except OSError as error:
        listener.close()
        raise BayesError(
            f"Can't listen on port {port}: {error.strerror}. "
            'Choose another with "bayes-xl serve --port N", then run "bayes-xl install" again.'
        ) from error
    return listener


def _free_port() -> int:
    """The search starts from the user's folder name, so that the users of one machine get different ports."""
    first = zlib.crc32(bytes(folder()))
    for step in range(100):
        port = _PORTS[(first + step) % len(_PORTS)]
        with contextlib.suppress(BayesError), listen(port):
            return port
    raise BayesError('Found no free port. Name one with "bayes-xl serve --port N".')
