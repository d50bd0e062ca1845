"""The researcher's page, /study/results. Every handler of the study checks the secret."""

import io
import secrets
import tempfile
import zipfile
from collections.abc import Callable
from dataclasses import asdict
from importlib.resources import files
from pathlib import Path
from typing import Any

from pydantic import BaseModel, NonNegativeInt
from starlette.responses import FileResponse, Response
from starlette.routing import Route

from phomp.core.errors import PhompError, StorageError
from phomp.study.export import Rules, save_export, study_data
from phomp.ui.common import SCORING, STUDY, TEMPLATES, check_offered, import_libraries
from phomp.ui.offered import causal_models
from phomp.ui.study_http import Denied, Host, action, page

_PAIRS_A_STEP = 64


class _Order(BaseModel):
    secret: str = ""
    rules: Rules | None = None
    models: list[str] = []
    start: NonNegativeInt = 0
    participant: str = ""
    keep: bool | None = None
    closed: bool = True
    identified: bool = False
    accuracy: float = 0.6
    power: float = 0.8
    tests: int = 1


def routes(host: Host, secret: str) -> list[Route]:
    def view(order: _Order) -> dict[str, Any]:
        _prepare(order.models)
        from phomp.charts.study import result_values

        data = study_data(host.study(), order.rules)
        values = result_values(host.study(), data, order.models)
        html = TEMPLATES.get_template("study_results.html").render(
            values, offered_models=causal_models(), editable=True
        )
        return {"html": html, "rules": asdict(data.rules)}

    def score(order: _Order) -> dict[str, int]:
        """One step of scoring, into the cache that `view` reads. The page asks for the next."""
        _prepare(order.models)
        from phomp.study.model_choices import scored_choices

        pairs = study_data(host.study(), order.rules).scored_trials.drop_duplicates("shown_pair")
        step = pairs.sort_values("shown_pair")[order.start :][:_PAIRS_A_STEP]
        for model in order.models if len(step) else ():
            scored_choices(step, model)
        return {"done": order.start + len(step), "total": len(pairs)}

    def export(order: _Order) -> Response:
        data, packed = study_data(host.study(), order.rules), io.BytesIO()
        with tempfile.TemporaryDirectory() as folder, zipfile.ZipFile(packed, "w") as archive:
            for file in save_export(data, Path(folder), identified=order.identified):
                archive.write(file, file.name, zipfile.ZIP_DEFLATED)
        return Response(packed.getvalue(), media_type="application/zip")

    def power(order: _Order) -> dict[str, int]:
        import_libraries(STUDY)
        from phomp.study.analysis import people_needed

        return {"people": people_needed(order.accuracy, order.power, order.tests)}

    def guarded(name: str, handle: Callable[[_Order], Any]) -> Route:
        def check(order: _Order) -> Any:
            if not secrets.compare_digest(order.secret.encode(), secret.encode()):
                raise Denied("That is not the researcher's secret.")
            try:
                return handle(order)
            except StorageError as error:  # the researcher may know the details
                raise PhompError(str(error)) from error

        return action(f"/study/results/{name}", _Order, check)

    plotly = str(files("plotly") / "package_data" / "plotly.min.js")
    return [
        page("/study/results", "researcher.html", "researcher.js"),
        Route("/study/plotly.js", lambda request: FileResponse(plotly)),
        action("/study/results/prepare", _Order, lambda order: _prepare([])),
        guarded("view", view),
        guarded("score", score),
        guarded("export", export),
        guarded("power", power),
        guarded("close", lambda order: host.study().set_closed(order.closed)),
        guarded("verdict", lambda order: host.study().set_verdict(order.participant, order.keep)),
        guarded("erase", lambda order: host.study().erase(order.participant)),
    ]


def _prepare(models: list[str]) -> None:
    for model in models:
        check_offered(model, causal_models(), local=False)
    import_libraries(STUDY + SCORING * bool(models))
