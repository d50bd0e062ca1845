"""The A/B trials tab."""

from typing import Any

import gradio as gr

from phomp.core.errors import PhompError
from phomp.study import classroom
from phomp.study.classroom import MAX_CLASS_CODE, PAPER_ACCURACY, Player
from phomp.symbolism.inventory import shipped_inventory
from phomp.ui.common import (
    AT_ONCE,
    RESEARCH,
    STATIC,
    html,
    import_libraries,
    problem,
    render,
)

_TALLY_EVERY_S = 2


def build(app: gr.Blocks, tabs: gr.Tabs, tab: gr.Tab) -> None:
    player = gr.State(None)
    html(render("trials_guide.html"))
    board = html(
        js_on_load=(STATIC / "trials.js").read_text("utf-8"), elem_id="trial", min_height=200
    )
    tally = html(elem_id="trial-tally")
    with gr.Accordion("For a class", open=False, render=True):
        class_code = gr.Textbox(
            label="Class code",
            info="The same code shares a tally. Hand it out as a link ending in /?class=CODE",
            max_length=MAX_CLASS_CODE,
            max_lines=1,
            elem_id="trial-class",
        )
    timer = gr.Timer(_TALLY_EVERY_S, active=False)

    gr.on([timer.tick, class_code.change], _tally, class_code, tally, **AT_ONCE)
    opened = [player, board, tally, timer]
    tab.select(_open, [player, class_code], opened, **AT_ONCE)
    app.load(_follow_link, None, [tabs, class_code, *opened], **AT_ONCE)
    tabs.select(_stop_tally_elsewhere, None, timer, **AT_ONCE)
    board.submit(_act, [player, class_code], [player, board, tally], **AT_ONCE)


def _open(player: Player | None, class_code: str) -> tuple[Any, ...]:
    player = player or Player()
    return player, _board(player), _tally(class_code), gr.Timer(active=True)


def _follow_link(request: gr.Request) -> Any:
    code = request.query_params.get("class", "")[:MAX_CLASS_CODE]
    return (gr.Tabs(selected="trials"), code, *_open(None, code)) if code else gr.skip()


def _stop_tally_elsewhere(chosen: gr.SelectData) -> Any:
    return gr.skip() if chosen.value == "A/B trials" else gr.Timer(active=False)


def _act(player: Player | None, class_code: str, event: gr.EventData) -> tuple[Any, ...]:
    if player is None:
        fault = "The server had forgotten this page, so your score starts again."
        return (player := Player()), _board(player, fault), _tally(class_code)
    fault = ""
    try:
        if event.action == "next":
            player.move_on(event.trial)
        else:
            player.answer(event.trial, chose_first=event.action == "a", class_code=class_code or "")
    except PhompError as error:
        fault = f"Your answer was not saved. {error} Then choose again."
    return player, _board(player, fault), _tally(class_code)


def _board(player: Player, fault: str = "") -> str:
    pair, inventory = player.trial.pair, shipped_inventory()
    return render(
        "trial.html",
        player=player,
        control=inventory[str(pair.phonestheme)],
        treatment=inventory[str(pair.treatment_phonestheme)],
        paper=PAPER_ACCURACY,
        margins=_model_margins(player),
        fault=fault,
    )


def _model_margins(player: Player) -> dict[str, float]:
    """From the shipped results, so that a class needs no model and waits for none."""
    if player.chose_control is None:
        return {}
    import_libraries(RESEARCH)
    from phomp.symbolism.benchmark.shipped import shipped_margins

    return shipped_margins(player.trial.pair.id)


def _tally(class_code: str | None) -> str:
    try:
        counted = classroom.tally(class_code or "")
    except PhompError as error:
        return problem(error)
    code, interval = (class_code or "").strip(), None
    if counted.total.answers:
        import_libraries(("core.stats",))
        from phomp.core.stats import wilson

        interval = wilson(counted.total.share, counted.total.answers)
    return render("tally.html", tally=counted, interval=interval, code=code, paper=PAPER_ACCURACY)
