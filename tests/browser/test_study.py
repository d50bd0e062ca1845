import io
import sqlite3
import zipfile

import httpx
import pandas as pd
import pytest
from playwright.sync_api import expect

from phomp.study.running import Study
from phomp.study.settings import load_settings
from tests.browser.serving import SECRET, serving
from tests.study.conftest import take_part


@pytest.fixture
def answers_of(server):
    def answers_of(link_id):
        body = {"secret": SECRET, "identified": True}
        packed = httpx.post(f"{server.url}study/results/export", json=body, timeout=60).content
        with zipfile.ZipFile(io.BytesIO(packed)) as archive:
            people, trials = (
                pd.read_csv(archive.open(f"{n}.csv")) for n in ("participants", "trials")
            )
        return trials[trials.participant.isin(people.participant[people.link_id == link_id])]

    return answers_of


def start(visit, query, **options):
    page = visit(path=f"study?{query}", **options)
    page.click("#consent")
    at(page, 1)
    return page


def at(page, number):
    expect(page.locator("#progress")).to_have_text(f"Trial {number} of 45")


def press(page, key, times=1):
    with page.expect_response("**/save"):
        for _ in range(times):
            page.keyboard.press(key)


def test_a_whole_study_and_its_results(visit, answers_of):
    page, chosen = start(visit, "id=whole"), []
    for number in range(1, 46):
        at(page, number)
        side = "b" if "Choose B" in page.inner_text("#question") or number % 7 == 0 else "a"
        chosen.append(page.locator(f"#choice-{side} > span").text_content())
        page.keyboard.press(side)
    expect(page.locator("#done")).to_be_visible()
    page.fill("#language", "<b>Welsh")
    page.keyboard.press("Enter")
    expect(page.locator("#code")).to_be_visible()
    trials = answers_of("whole")
    assert list(trials.sentence_a.where(trials.chosen_side == "a", trials.sentence_b)) == chosen
    page.reload()
    expect(page.locator("#code")).to_have_text(name := trials.participant.iloc[0])

    desk = visit(path="study/results")
    desk.fill("#secret", "a guess")
    desk.keyboard.press("Enter")
    expect(desk.get_by_role("alert")).to_contain_text("not the researcher's secret")
    desk.fill("#secret", SECRET)
    desk.keyboard.press("Enter")
    row = desk.locator("#study-participants tr", has_text=name)
    expect(row).to_contain_text("<b>Welsh")
    expect(row).to_contain_text("speed")
    row.get_by_role("button", name="Count").click()
    accuracy = trials.query("kind == 'trial'").chose_control.mean()
    expect(desk.locator("#study-headline")).to_contain_text(f"{accuracy:.3f}")
    expect(desk.locator(".js-plotly-plot")).to_have_count(2)
    desk.get_by_role("button", name="Calculate").click()
    expect(desk.locator("#needed")).to_contain_text("210 people")
    with desk.expect_download() as download:
        desk.click("#export")
    assert "codebook.csv" in zipfile.ZipFile(download.value.path()).namelist()
    desk.on("dialog", lambda dialog: dialog.accept())
    desk.fill("#erased", "whole")
    desk.keyboard.press("Enter")
    expect(row).to_have_count(0)
    assert answers_of("whole").empty


def test_scoring_a_studys_own_pairs_can_be_cancelled_and_goes_in_steps(open_page, tmp_path):
    rows = "".join(f"The {{cat/dog}} met {number} mice.\n" for number in range(70))
    (tmp_path / "items.csv").write_text(f"pair\n{rows}")
    (file := tmp_path / "own.toml").write_text('items = "items.csv"')
    take_part(Study(load_settings(file)), "someone")
    with serving(tmp_path, PHOMP_STUDY=str(file), PHOMP_SECRET=SECRET) as server:
        desk = open_page(f"{server.url}study/results")
        desk.fill("#secret", SECRET)
        desk.keyboard.press("Enter")
        row = desk.locator("#study-models tr", has_text="Tiny-character")
        desk.route("**/score", lambda route: None)  # the step never ends
        row.get_by_role("button").click()
        desk.click("#stop")
        expect(desk.locator("#busy")).to_be_hidden()
        expect(desk.get_by_role("alert")).to_be_hidden()
        desk.unroute("**/score")
        with desk.expect_request(
            lambda sent: '"start":64' in (sent.post_data or ""), timeout=120_000
        ):
            row.get_by_role("button").click()
        expect(row.locator("td")).to_have_count(3)


def test_a_double_click_a_held_key_and_a_tap_answer_one_trial_each(visit, answers_of):
    page = start(visit, "id=eager", has_touch=True)
    page.wait_for_timeout(400)
    page.dblclick("#choice-a")
    at(page, 2)
    page.evaluate("dispatchEvent(new Event('blur'))")
    for _ in range(5):
        page.keyboard.down("b")
    at(page, 3)
    page.tap("#choice-a")
    page.wait_for_timeout(1000)
    at(page, 4)
    trials = answers_of("eager")
    assert list(trials.input) == ["mouse", "key", "touch"]
    assert list(trials.focus_losses) == [0, 1, 0]
    assert trials.rt_ms.iloc[0] > 350


def test_a_reload_and_a_second_tab_resume_an_anonymous_run(visit):
    page = start(visit, "")
    press(page, "a")
    shown = page.inner_text("#trial")
    page.reload()
    at(page, 2)
    assert page.inner_text("#trial") == shown
    second = page.context.new_page()
    second.goto(page.url)
    at(second, 2)
    press(second, "a")
    at(second, 3)
    press(page, "b")
    at(page, 3)


def test_answers_wait_out_a_failure_and_a_reload_and_so_does_the_code(visit, answers_of):
    page = start(visit, "id=offline")
    page.route("**/save", lambda route: route.abort())
    page.keyboard.press("b")
    expect(page.locator("#unsaved")).to_be_visible()
    page.on("dialog", lambda dialog: dialog.accept())
    page.reload()
    page.unroute("**/save")
    at(page, 2)
    page.route("**/save", lambda route: route.abort())
    for _ in range(44):
        page.keyboard.press("a")
    page.click("#finish")
    expect(page.locator("#unsaved")).to_be_visible()
    expect(page.locator("#code")).to_be_hidden()
    page.unroute("**/save")
    expect(page.locator("#code")).to_be_visible()
    assert "".join(answers_of("offline").chosen_side) == "b" + "a" * 44


def test_declining_stores_nothing_and_the_page_leads_nowhere(visit, server):
    page = visit(path="study?id=declines")
    page.click("#decline")
    expect(page.locator("#declined")).to_be_visible()
    expect(page.locator("a[href]")).to_have_count(0)
    database = server.data / "studies" / "paper.sqlite"
    query = "SELECT count(*) FROM documents WHERE body LIKE '%declines%'"
    assert sqlite3.connect(database).execute(query).fetchone() == (0,)
    assert httpx.get(f"{server.url}gradio_api/file={database}").status_code == 403
