"""The participant's page, /study, and the gate that keeps a Prolific study blind."""

from typing import Any

from pydantic import BaseModel, Field
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from phomp.core.errors import PhompError
from phomp.study.records import Answer, Participant
from phomp.study.running import Study, Visitor
from phomp.ui.study_http import Host, action, page

_PROLIFIC_RETURN = "https://app.prolific.com/submissions/complete?cc="
_GRADIO_START = "/gradio_api/startup-events"  # Gradio calls this on itself, and it tells nothing


class _Message(BaseModel):
    query: dict[str, str]
    browser: str = Field(min_length=8, max_length=64)
    run: str | None = None
    answers: list[Answer] = []
    first_language: str | None = Field(None, max_length=200)
    simulated: bool = False


def routes(host: Host) -> list[Route]:
    settings = host.settings

    def recognise(message: _Message) -> tuple[Study, Visitor]:
        if message.simulated and not settings.simulated:
            raise PhompError("This study is for people, and takes no simulated participants.")
        study = host.running()
        return study, study.identify(message.query, message.browser)

    def join(message: _Message) -> dict[str, Any]:
        study, visitor = recognise(message)
        return _state(study, study.join(visitor), message.run)

    def save(message: _Message) -> dict[str, Any]:
        study, visitor = recognise(message)
        known = study.record(visitor, message.run or "", message.answers, message.first_language)
        if known is None:
            study.check_room(visitor)
            return {"run": None, "answered": 0}
        return _state(study, known, message.run)

    def to_page(request: Request) -> Response:
        return RedirectResponse(f"../study?{request.url.query}")

    is_prolific = settings.recruitment == "prolific"
    # The debrief, which tells what is being tested, comes with the code.
    shown = {"name": settings.name, "texts": settings.texts, "is_prolific": is_prolific}
    return [
        page("/study", "study.html", "study.js", **shown),
        Route("/study/", to_page),
        action("/study/api/join", _Message, join),
        action("/study/api/save", _Message, save),
    ]


def _state(study: Study, participant: Participant, known_run: str | None) -> dict[str, Any]:
    """All that a browser is told. Nothing here may show which side is the control."""
    state: dict[str, Any] = {"run": participant.id, "answered": len(participant.answers)}
    if known_run != participant.id:
        state["trials"] = [
            {"question": t.question, "sentences": t.sentences, "is_practice": t.kind == "practice"}
            for t in participant.trials
        ]
    if code := study.completion_code(participant):
        state |= {"code": code, "debrief": study.settings.texts.debrief}
        if study.settings.recruitment == "prolific" and participant.slot is None:
            state["debrief"] = "Anyone can open a preview, so it does not show the debrief."
        elif study.settings.recruitment == "prolific":
            state["return_url"] = _PROLIFIC_RETURN + code
    return state


class Gate:
    """While a Prolific study is under way nothing else is served: the tabs would unblind it."""

    def __init__(self, app: ASGIApp, host: Host, allowed: set[str]) -> None:
        self._app, self._host, self._allowed = app, host, {*allowed, _GRADIO_START}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path = scope.get("path", "").removeprefix(scope.get("root_path", "")) or "/"
        if (
            scope["type"] == "lifespan"
            or path in self._allowed
            or await run_in_threadpool(self._is_study_over)
        ):
            await self._app(scope, receive, send)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close"})
        elif path == "/":
            await RedirectResponse(f"study?{Request(scope).url.query}")(scope, receive, send)
        else:
            await PlainTextResponse("Not found", 404)(scope, receive, send)

    def _is_study_over(self) -> bool:
        try:
            return not self._host.study().is_under_way()
        except PhompError:
            return False
