"""A client of the function server, as docs/server.md describes it.

The LibreOffice extension ships a copy of this file, so it keeps to the standard library of Python 3.8.
"""

from __future__ import annotations

import http.client
import json
import os
import ssl
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    Reply = Callable[[list[str]], Any]

CONNECTION_FILE = "connection.json"
CERTIFICATE_FILE = "certificate.pem"
LOG_FILE = "server.log"
START_SECONDS = 60  # a first start on a slow disk, under a virus scanner
ANSWER_SECONDS = 300


class ServerError(Exception):
    """The server refused the request, or the work failed. The text is meant for the user."""


class UnreachableError(ServerError):
    """The server isn't running, or has lost the job."""


class Client:
    """One connection, for one thread. Given `command`, it starts the server whenever that is down."""

    def __init__(self, folder: Path, command: Sequence[str] = ()) -> None:
        self._folder = folder
        self._command = list(command)
        self._connection: http.client.HTTPSConnection | None = None
        self._token = ""

    def call(self, name: str, arguments: Sequence[Any], reply: Reply | None = None) -> list[list[Any]]:
        """Call a function for a caller that can only wait, so that a fit stops at its time limit."""
        body = {"calls": [{"name": name, "arguments": arguments}], "blocking": True}
        return self.finish("/v1/calls", body, reply=reply)["cells"]

    def finish(
        self, path: str, body: dict, watch: Callable[[dict], bool] | None = None, reply: Reply | None = None
    ) -> dict:
        """The final answer to one piece of work. If the server dies on it, it is tried once more.

        `watch` sees the job's progress, and cancels it by returning False. `reply` answers its questions
        about the workbook.
        """
        try:
            return self._follow(path, body, watch, reply)
        except UnreachableError:
            self.start()
            return self._follow(path, body, watch, reply)

    def request(self, path: str, body: dict | None = None) -> Any:
        """One exchange: a POST of `body`, or a GET without one."""
        content = None if body is None else json.dumps(body, separators=(",", ":")).encode()
        try:
            connection = self._connection or self._connect()
            headers = {"Authorization": f"Bearer {self._token}", "Content-Type": "application/json"}
            connection.request("GET" if body is None else "POST", path, content, headers)
            response = connection.getresponse()
            answer = json.loads(response.read())
        except (OSError, ValueError, KeyError, http.client.HTTPException) as error:
            self.close()
            raise UnreachableError(
                'The bayes_xl server is not answering. Start it with "bayes-xl serve".'
            ) from error
        if response.status != http.HTTPStatus.OK:
            self.close()
            raise ServerError(answer["error"])
        return answer

    def is_running(self) -> bool:
        self.close()  # an idle connection may have been dropped
        try:
            self.request("/v1/about")
        except UnreachableError:
            return False
        return True

    def start(self) -> None:
        """Start the server, unless it is running or we have no command, and wait until it answers."""
        if self.is_running() or not self._command:
            return
        trouble = (
            f'The bayes_xl server did not start. Run "bayes-xl doctor", or read {self._folder / LOG_FILE}.'
        )
        try:
            process = self._launch()
        except OSError as error:
            raise ServerError(trouble) from error
        deadline = time.monotonic() + START_SECONDS
        while not self.is_running():
            if time.monotonic() > deadline:
                raise ServerError(trouble)
            if process.poll():  # it may have lost the port to another that started at the same moment
                deadline = min(deadline, time.monotonic() + 2)
            time.sleep(0.01)

    def stop(self) -> bool:
        """Stop the server and wait for it to go. False if it wasn't running."""
        if not self.is_running():
            return False
        self.request("/v1/stop", {})
        deadline = time.monotonic() + START_SECONDS
        while self.is_running() and time.monotonic() < deadline:
            time.sleep(0.05)
        return True

    def close(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None

    def _follow(
        self, path: str, body: dict, watch: Callable[[dict], bool] | None, reply: Reply | None
    ) -> dict:
        (answer,) = self.request(path, body)["answers"]
        while "job" in answer:
            jobs = [answer["job"]]
            if watch and not watch(answer):
                self.request("/v1/jobs", {"cancel": jobs})
                raise ServerError("Cancelled.")
            replies = {}
            if "question" in answer:
                replies[answer["job"]] = (
                    reply(answer["question"]) if reply else "There is no workbook to read."
                )
            (answer,) = self.request("/v1/jobs", {"jobs": jobs, "replies": replies})["answers"]
        if answer.get("lost"):
            raise UnreachableError(answer["error"])
        if "error" in answer:
            raise ServerError(answer["error"])
        return answer

    def _connect(self) -> http.client.HTTPSConnection:
        settings = json.loads((self._folder / CONNECTION_FILE).read_text(encoding="utf-8"))
        # Only this user's certificate is trusted, so the token never goes to another program on the port.
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.load_verify_locations(cadata=(self._folder / CERTIFICATE_FILE).read_text(encoding="ascii"))
        self._token = settings["token"]
        self._connection = http.client.HTTPSConnection(
            "127.0.0.1", settings["port"], timeout=ANSWER_SECONDS, context=context
        )
        return self._connection

    def _launch(self) -> subprocess.Popen:
        # LibreOffice points these at its own Python and libraries.
        foreign = {"PYTHONHOME", "PYTHONPATH", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH"}
        environment = {name: value for name, value in os.environ.items() if name not in foreign}
        flags = 0
        if sys.platform == "win32":
            flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with (self._folder / LOG_FILE).open("ab") as log:
            return subprocess.Popen(
                self._command,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=self._folder.anchor,  # Windows can't remove a folder that a process is in
                env=environment,
                start_new_session=True,
                creationflags=flags,
            )
