"""The server's routes. docs/server.md is their specification."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Future

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from bayes_xl.errors import for_user
from bayes_xl.hosts.jobs import Job
from bayes_xl.hosts.office import site
from bayes_xl.hosts.server import catalogue, operations, wire
from bayes_xl.hosts.server.guard import Guard, refusal, reply
from bayes_xl.hosts.server.identity import Identity
from bayes_xl.hosts.server.operations import Operation
from bayes_xl.hosts.server.work import Answer, Jobs
from bayes_xl.hosts.warm_up import rehearse
from bayes_xl.version import __version__

_WAIT_SECONDS = 0.25  # for a job to end, before answering with its progress
_TIDY_SECONDS = 5
_IDLE_SECONDS = 1


def create(identity: Identity, stop: Callable[[], None]) -> Starlette:
    jobs = Jobs()

    async def about(request: Request) -> Response:
        return reply(wire.encode({"version": __version__, "jobs": len(jobs)}))

    async def halt(request: Request) -> Response:
        stop()
        return reply(b"{}")

    @contextlib.asynccontextmanager
    async def lifespan(app: Starlette) -> AsyncIterator[None]:
        tidying = asyncio.create_task(_keep_tidy(jobs))
        rehearsing = asyncio.create_task(_rehearse_if_idle(jobs))
        yield
        tidying.cancel()
        rehearsing.cancel()
        jobs.tidy(patience=0)

    routes = [
        *(_route(path, operation, jobs) for path, operation in operations.BY_PATH.items()),
        Route("/v1/about", about),
        Route("/v1/registry", lambda request: reply(wire.encode(catalogue.describe()))),
        Route("/v1/stop", halt, methods=["POST"]),
        Route(site.PREFIX + "{edition}/{name}", site.respond),
    ]
    app = Starlette(
        routes=routes,
        middleware=[Middleware(Guard, identity)],
        exception_handlers={HTTPException: _no_such_route},
        lifespan=lifespan,
    )
    app.router.redirect_slashes = False
    return app


def _route(path: str, operation: Operation, jobs: Jobs) -> Route:
    def begin(body: bytes, parameters: dict[str, str]) -> list[Answer]:
        request = operations.Request(wire.decode(body), len(body), jobs)
        return operation(request, **parameters)

    def finish(answers: list[Answer]) -> bytes:
        return wire.encode(
            {"answers": [jobs.answer(each["job"]) if "job" in each else each for each in answers]}
        )

    async def endpoint(request: Request) -> Response:
        try:
            answers = await run_in_threadpool(begin, await request.body(), request.path_params)
            if answers and all("job" in answer for answer in answers):  # else some are ready to go
                await _first_done(jobs.futures(answer["job"] for answer in answers))
            return reply(finish(answers))  # on a thread, the encoder would hold the GIL all the same
        except wire.RefusedError as error:
            return refusal(str(error), error.status)
        except ClientDisconnect:
            return refusal("The request was cut short.", 400)
        except Exception as error:  # uvicorn would log its text, which may hold data
            return refusal(str(for_user(error)), 500)

    return Route(path, endpoint, methods=["POST"])


async def _first_done(futures: list[Future | None]) -> None:
    """Not through `wrap_future`, for asyncio would log the text of a job's exception, which may hold data."""
    loop = asyncio.get_running_loop()
    ended = asyncio.Event()
    for future in futures:
        if future is None:
            return
        future.add_done_callback(lambda _: loop.is_closed() or loop.call_soon_threadsafe(ended.set))
    with contextlib.suppress(TimeoutError):
        await asyncio.wait_for(ended.wait(), _WAIT_SECONDS)


async def _rehearse_if_idle(jobs: Jobs) -> None:
    """Get ready for the first formula, unless that is what started the server."""
    await asyncio.sleep(_IDLE_SECONDS)
    if not len(jobs):
        rehearsal = Job(rehearse)
        try:
            await asyncio.Event().wait()
        finally:  # the server is stopping
            rehearsal.cancel()
            rehearsal.wait(_TIDY_SECONDS)


async def _keep_tidy(jobs: Jobs) -> None:
    while True:
        await asyncio.sleep(_TIDY_SECONDS)
        jobs.tidy()


async def _no_such_route(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    return refusal(f"{error.detail}.", error.status_code)
