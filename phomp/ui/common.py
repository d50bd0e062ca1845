"""What the tabs share."""

import shutil
import tempfile
import threading
import weakref
from collections.abc import Collection, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

import gradio as gr

from phomp.charts.markup import templates
from phomp.core.errors import PhompError, excerpt
from phomp.core.progress import Progress, silent

STATIC = Path(__file__).parent / "static"
TEMPLATES = templates("phomp.ui")
AT_ONCE: dict[str, Any] = {"queue": False, "show_progress": "hidden", "api_visibility": "private"}
"""Listener options for a quick handler, which need not wait behind another visitor's job."""
LATEST: dict[str, Any] = {**AT_ONCE, "show_progress": "full", "trigger_mode": "always_last"}
"""For one that redraws a view. If it is slow, as on a cold server, the view shows a timer."""

SCORING = ("charts.pairs", "symbolism.scoring")
SPEECH = ("speech.transcribe", "charts.speech")
RESEARCH = ("charts.report",)
LAB = ("speech.evaluation.run", "charts.evaluation", "speech.adapt.run")
STUDY = ("charts.study",)
_importing = threading.Lock()
_imported: set[str] = set()


def render(template: str, **values: Any) -> str:
    return TEMPLATES.get_template(template).render(values)


def html(value: str = "", *, shows_progress: bool = False, **options: Any) -> gr.HTML:
    classes = ["markup", *["shows-progress"] * shows_progress]
    return gr.HTML(value, apply_default_css=False, elem_classes=classes, **options)


def downloads(label: str, elem_id: str, *, visible: bool = True) -> gr.File:
    return gr.File(
        label=label, file_count="multiple", interactive=False, visible=visible, elem_id=elem_id
    )


def stylesheet(*names: str) -> str:
    return "\n".join(TEMPLATES.get_template(name).render() for name in names)


def problem(error: PhompError) -> str:
    return render("problem.html", message=str(error))


def scratch_folder(owner: object) -> Path:
    """For a visitor's downloads. It goes when its owner does."""
    folder = tempfile.mkdtemp(prefix="phomp-")
    weakref.finalize(owner, shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)


def import_libraries(modules: Sequence[str], progress: Progress = silent) -> None:
    """Import what is slow to import, in one thread at a time: torch's imports are circular."""
    for module in modules:
        if module not in _imported:
            progress("Starting up", None)
            with _importing:
                import_module(f"phomp.{module}")
            _imported.add(module)


def check_offered(model: str, offered: Collection[str], *, local: bool) -> None:
    """A visitor must not make a server download models or read its folders."""
    if not local and model not in offered:
        raise PhompError(f"This server does not offer {excerpt(model)}. Choose from its list.")
