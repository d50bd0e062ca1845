"""The Minimal pairs tab."""

import random
from collections.abc import Iterator
from functools import partial
from typing import Any

import gradio as gr

from phomp.core.errors import PhompError
from phomp.core.progress import Progress
from phomp.symbolism.inventory import shipped_inventory, telling_phonestheme
from phomp.symbolism.pair_files import shipped_by_phonestheme
from phomp.symbolism.pairs import EXAMPLE, MinimalPair
from phomp.symbolism.scores import Explanation
from phomp.ui.common import AT_ONCE, SCORING, check_offered, html, import_libraries, render
from phomp.ui.jobs import Job, Values
from phomp.ui.offered import causal_models, ticked_models

_ANY = "any"
_MAX_MODELS = 12


def build(app: gr.Blocks, *, local: bool) -> None:
    html(render("pairs_guide.html"))
    text = gr.Textbox(
        EXAMPLE,
        label="Pair",
        info="Write {control/treatment} in one sentence, or two sentences on two lines.",
        lines=2,
        max_lines=6,
        elem_id="pair-input",
    )
    about = html(_about(EXAMPLE), elem_id="pair-about")
    with gr.Row(elem_classes="actions"):
        score = gr.Button("Score", variant="primary", elem_id="pair-score", min_width=120)
        sample = gr.Button("Sample a pair", elem_id="pair-sample", min_width=150)
        cancel = gr.Button("Cancel", scale=0, min_width=100, elem_id="pair-cancel")
        listed = [(f"{p.id}  {p.meaning}", p.id) for p in shipped_inventory().values()]
        phonestheme = gr.Dropdown(
            [("of any phonestheme", _ANY), *listed],
            value=_ANY,
            label="Phonestheme to sample",
            container=False,
            scale=2,
            min_width=260,
            elem_id="pair-phonestheme",
        )
    with gr.Accordion("Models", open=False):
        models = gr.CheckboxGroup(
            [(label, name) for name, label in causal_models().items()],
            value=ticked_models(),
            show_label=False,
            info="The tiny models come with phomp, and differ in the unit that they read. The "
            "others are downloaded on first use: 0.3 to 0.5 GB each, and 2 GB for Pythia-1B.",
        )
        others = gr.Textbox(
            label="Other causal models: a Hub name or a folder on each line",
            lines=2,
            visible=local,
            elem_id="pair-models",
        )
    results = html(elem_id="pair-results", shows_progress=True)
    chart = gr.Plot(show_label=False, visible=False, elem_id="pair-chart")

    def show_scores(values: Values, progress: Progress) -> Iterator[Values]:
        pair = MinimalPair.parse(values[text] or "")
        names = _model_names(values[models] or [], values[others] or "", local=local)
        import_libraries(SCORING, progress)
        from phomp.charts.pairs import margins
        from phomp.symbolism.scoring import explain_with_each

        found = explain_with_each(pair, names, progress)
        read = [each for each in found if isinstance(each, Explanation)]
        faults = [str(each) for each in found if isinstance(each, PhompError)]
        yield {results: render("pair_results.html", pair=pair, explanations=read, faults=faults)}
        # The figure takes a while to make and to draw.
        yield {chart: gr.Plot(margins(pair, read) if read else None, visible=bool(read))}

    linked = gr.State()
    app.load(_from_link, None, [text, linked], show_progress="hidden", api_visibility="private")
    sampled = gr.on([sample.click, phonestheme.select], _sample, phonestheme, text, **AT_ONCE)
    asked = partial(gr.on, [score.click, text.submit, linked.change])
    job = Job(show_scores, [text, models, others], [], results, cancel, local, [chart], again=True)
    job.start_on(asked, sampled.then)
    text.change(_about, text, about, trigger_mode="always_last", **AT_ONCE)


def _from_link(request: gr.Request) -> Any:
    pair = request.query_params.get("pair")
    return (pair, pair) if pair else gr.skip()


def _sample(phonestheme: str) -> str:
    groups = shipped_by_phonestheme()
    return str(random.choice(groups.get(phonestheme) or random.choice(list(groups.values()))))


def _about(typed: str | None) -> str:
    try:
        pair = MinimalPair.parse(typed or "")
    except PhompError:
        return gr.skip()  # half typed
    control = telling_phonestheme(pair.control, pair.treatment)
    treatment = telling_phonestheme(pair.treatment, pair.control)
    return render("phonesthemes.html", control=control, treatment=treatment)


def _model_names(ticked: list[str], named: str, *, local: bool) -> list[str]:
    names = list(dict.fromkeys([*ticked, *filter(None, map(str.strip, named.splitlines()))]))
    if not 1 <= len(names) <= _MAX_MODELS:
        raise PhompError(f"Choose from 1 to {_MAX_MODELS} models under “Models”.")
    for name in names:
        check_offered(name, causal_models(), local=local)
    return names
