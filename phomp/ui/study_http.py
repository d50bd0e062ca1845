"""What the participant's and the researcher's pages share: the study, and JSON handlers."""

import logging
import threading
from collections.abc import Callable
from typing import Any

from pydantic import BaseModel, ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.routing import Route

from phomp.core.errors import PhompError, StorageError
from phomp.study.running import Study
from phomp.study.settings import Settings
from phomp.ui.common import STATIC, TEMPLATES

_MAX_BODY_BYTES = 256_000
_NOT_CACHED = {"Cache-Control": "no-store"}
_log = logging.getLogger(__name__)


class Denied(PhompError):
    pass


class Host:
    """Opens the study when it is first needed, so that the app's first page does not wait."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._study: Study | None = None
        self._lock = threading.Lock()

    def study(self) -> Study:
        with self._lock:
            self._study = self._study or Study(self.settings)
            return self._study

    def running(self) -> Study:
        """The study, once it is known that it can take participants."""
        study = self.study()
        with self._lock:
            study.design  # noqa: B018
        return study


def page(path: str, template: str, script: str, **values: Any) -> Route:
    def serve(request: Request) -> Response:
        code = (STATIC / script).read_text("utf-8")
        text = TEMPLATES.get_template(template).render(values, script=code)
        return HTMLResponse(text, headers=_NOT_CACHED)

    return Route(path, serve)


def action[Body: BaseModel](path: str, shape: type[Body], handle: Callable[[Body], Any]) -> Route:
    """A POST that takes JSON of this shape. A refusal is {"problem": message}."""

    async def serve(request: Request) -> Response:
        try:
            result = await run_in_threadpool(
                handle, shape.model_validate_json(await _body(request))
            )
        except (ValidationError, ClientDisconnect):
            return _problem(400, "The request is malformed.")
        except Denied as error:
            return _problem(403, str(error))
        except StorageError as error:
            _log.error("%s", error)  # it may name the server's folders
            return _problem(503, "The study cannot go on now: its storage is missing or failing.")
        except PhompError as error:
            return _problem(409, str(error))
        return result if isinstance(result, Response) else JSONResponse(result, headers=_NOT_CACHED)

    return Route(path, serve, methods=["POST"])


async def _body(request: Request) -> bytes:
    body = b""
    async for piece in request.stream():
        if len(body := body + piece) > _MAX_BODY_BYTES:
            raise Denied("The request is too large.")
    return body


def _problem(status: int, message: str) -> Response:
    return JSONResponse({"problem": message}, status, _NOT_CACHED)
