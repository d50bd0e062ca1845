"""Long jobs: each shows its progress, can be cancelled, and on a shared server has a deadline."""

import threading
import time
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from itertools import product
from typing import Any

import gradio as gr

from phomp.core.errors import PhompError
from phomp.core.progress import Progress
from phomp.ui import closed_pages, limits, uploads
from phomp.ui.common import AT_ONCE, html, problem

Values = dict[Any, Any]
"""By component: what the page holds, or what it should show."""

_PROGRESS_EVERY_S = 0.5

# Gradio sends each update as edits to the last, which its page makes in place. Of two updates that
# arrived together, the first would be erased before it showed.
gr.utils.diff = lambda _, update: [("replace", [], update)]


class _Cancelled(Exception):
    pass


@dataclass(eq=False)
class Job:
    """One kind of job. A page runs one of a kind at a time."""

    work: Callable[[Values, Progress], Iterator[Values]]
    inputs: Collection[Any]
    outputs: Collection[Any]
    status: gr.HTML
    """Where progress and problems show."""
    cancel: gr.Button
    local: bool
    hides: Collection[Any] = ()
    """What must not stay on the page after a failure."""
    at_once: int = 16
    """So many share the cores; the rest wait in line. It bounds the memory."""
    gives: Collection[gr.File] = ()
    """Its downloads, which a shared server deletes with the page."""
    again: bool = False
    """Whether a click during the job runs it once more, on what the page then holds."""
    _running: dict[str, threading.Event] = field(default_factory=dict)

    def start_on(self, *listeners: Callable[..., Any]) -> None:
        ended = [self.status, *self.hides]
        outputs = list(dict.fromkeys([*ended, *self.outputs, *self.gives]))
        events = [
            listen(
                self._run,
                set(self.inputs),
                outputs,
                show_progress_on=self.status,
                concurrency_id=str(id(self)),
                concurrency_limit=self.at_once,
                # "once" would drop a click that comes while a cancelled job is still ending.
                trigger_mode="always_last" if self.again else "multiple",
                api_visibility="private",
            )
            for listen in listeners
        ]
        # Gradio's `cancels` frees the page and the queue at once, but cannot stop a thread.
        self.cancel.click(self._cancel, None, ended, cancels=events, **AT_ONCE)
        if not self.local:
            closed_pages.ON_CLOSE.append(self.stop)
            for event, place in product(events, self.gives):
                uploads.hold_after(event.then, place)

    def stop(self, page: str) -> None:
        """End this page's job at its next step, without a word."""
        if stopped := self._running.pop(page, None):
            stopped.set()

    def _cancel(self, request: gr.Request) -> Any:
        if request.session_hash not in self._running:
            return gr.skip()
        self.stop(request.session_hash)
        return self._ended("Cancelled.")

    def _ended(self, message: str) -> Values:
        return {self.status: message} | {each: gr.update(visible=False) for each in self.hides}

    def _run(
        self, values: Values, request: gr.Request, bar: gr.Progress = gr.Progress()
    ) -> Iterator[Any]:
        if request.session_hash in self._running and not self.again:
            yield gr.skip()
            return
        self.stop(request.session_hash)
        stopped = self._running[request.session_hash] = threading.Event()
        try:
            for update in self.work(values, limits.timed(_on(bar, stopped), local=self.local)):
                if stopped.is_set():
                    raise _Cancelled
                yield update
        except _Cancelled:
            yield gr.skip()
        except PhompError as error:
            yield self._ended(problem(error))
        finally:
            if self._running.get(request.session_hash) is stopped:
                self._running.pop(request.session_hash, None)


def job_controls(
    title: str, elem_id: str, variant: Any = "secondary"
) -> tuple[gr.Button, gr.Button, gr.HTML]:
    """A job's button, its Cancel and its status."""
    with gr.Row(elem_classes="actions"):
        run = gr.Button(title, variant=variant, scale=3, elem_id=elem_id)
        cancel = gr.Button("Cancel", min_width=100, elem_id=f"{elem_id}-cancel")
    return run, cancel, html(elem_id=f"{elem_id}-status", shows_progress=True)


def _on(bar: gr.Progress, stopped: threading.Event) -> Progress:
    """The core's progress, on Gradio's bar. Drawing every step would slow the job."""
    started = time.monotonic()
    shown, due = "", started

    def report(message: str, share: float | None) -> None:
        nonlocal shown, due
        if stopped.is_set():
            raise _Cancelled
        now = time.monotonic()
        # A quick job sends nothing, unless a step of unknown length begins.
        is_news = message != shown and (share is None or now > started + _PROGRESS_EVERY_S)
        if is_news or now > max(due, started + _PROGRESS_EVERY_S):
            bar(share or 0, desc=message)
            shown, due = message, now + _PROGRESS_EVERY_S

    return report
