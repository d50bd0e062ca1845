"""Progress, Cancel and the queue, on a page whose job runs until it is stopped."""

import threading
import time
import weakref

import gradio as gr
import pytest
from playwright.sync_api import expect

from phomp.ui import closed_pages, limits
from phomp.ui.jobs import Job, job_controls
from tests.browser.serving import free_port


class Counter:
    def __init__(self, at_once):
        self.started, self.stopped, self.forgotten = [], threading.Event(), threading.Event()
        self.may_end = threading.Event()
        with gr.Blocks(analytics_enabled=False) as self.app:
            name = gr.Textbox(elem_id="name")
            belongings = gr.State(set())
            closed_pages.watch(self.app, local=False)
            run, cancel, status = job_controls("Count", "count")
            extra = gr.Button("Extra", visible=False)
            gr.Button("Keep the stream open").click(lambda: self.may_end.wait(60), None, gr.State())

            def count(values, progress):
                weakref.finalize(values[belongings], self.forgotten.set)
                self.started.append(values[name])
                try:
                    while values[name] != "quick":
                        progress("Counting", 0.5)
                        time.sleep(0.01)
                finally:
                    if values[name] == "slow to end":
                        self.may_end.wait(60)
                    self.stopped.set()
                yield {extra: gr.update(visible=True)}
                yield {status: "Done."}

            Job(
                count, [name, belongings], [extra], status, cancel, local=False, at_once=at_once
            ).start_on(run.click)


@pytest.fixture
def counter(request):
    counter = Counter(getattr(request, "param", 1))
    offline = gr.themes.Base(font=["sans-serif"], font_mono=["monospace"])
    counter.app.launch(server_port=free_port(), theme=offline, prevent_thread_lock=True, quiet=True)
    yield counter
    counter.app.close()


def start(page, name):
    page.fill("#name textarea", name)
    page.click("#count")
    return page.locator("#count-status")


def test_a_job_is_cancelled_in_the_queue_or_as_it_runs_and_can_start_again(counter, open_page):
    first, second = (open_page(counter.app.local_url) for _ in range(2))
    expect(start(first, "first")).to_contain_text("Counting")
    expect(start(second, "second")).to_contain_text("queue")
    with second.expect_response("**/cancel"):
        second.click("#count-cancel")
    assert not counter.stopped.is_set()  # it was another visitor's Cancel
    first.click("#count-cancel")
    expect(first.locator("#count-status")).to_contain_text("Cancelled.")
    for page in (first, second):
        expect(start(page, "quick")).to_contain_text("Done.")
    assert counter.started == ["first", "quick", "quick"]
    assert counter.stopped.is_set()


@pytest.mark.parametrize("counter", [2], indirect=True)
def test_a_second_click_is_idle_but_one_right_after_cancel_counts(counter, open_page):
    page = open_page(counter.app.local_url)
    expect(status := start(page, "slow to end")).to_contain_text("Counting")
    with page.expect_response("**/queue/join*"):
        page.click("#count")
    page.wait_for_timeout(1000)
    page.click("#count-cancel")
    expect(status).to_contain_text("Cancelled.")
    expect(start(page, "quick")).to_contain_text("Done.", timeout=30_000)
    counter.may_end.set()
    assert counter.started == ["slow to end", "quick"]


def test_updates_that_reach_the_page_together_all_show(counter, open_page):
    def answer_after_the_job(route):
        answer = route.fetch()
        page.wait_for_timeout(1500)
        route.fulfill(response=answer)

    page = open_page(counter.app.local_url)
    with page.expect_request("**/queue/data*"):
        page.get_by_role("button", name="Keep the stream open").click()
    page.route("**/queue/join*", answer_after_the_job)
    expect(start(page, "quick")).to_contain_text("Done.")
    counter.may_end.set()
    expect(page.get_by_role("button", name="Extra")).to_be_visible(timeout=10_000)


def test_a_hosted_job_ends_with_its_page_or_at_the_deadline(counter, open_page, monkeypatch):
    page = open_page(counter.app.local_url)
    expect(start(page, "left")).to_contain_text("Counting")
    page.close()
    assert counter.stopped.wait(60)
    monkeypatch.setitem(limits._JOB_MINUTES, False, 0.01)
    expect(start(open_page(counter.app.local_url), "late")).to_contain_text("stops a job after")


def test_a_closed_page_is_forgotten(counter, open_page):
    page = open_page(counter.app.local_url)
    expect(start(page, "quick")).to_contain_text("Done.")
    assert not counter.forgotten.is_set()
    page.close()
    assert counter.forgotten.wait(30)
    sessions = counter.app.state_holder.session_data.values()
    assert "quick" not in str([each.config_values for each in sessions])


def test_a_page_that_lost_its_connection_is_kept_until_it_is_idle(counter, open_page, monkeypatch):
    monkeypatch.setitem(closed_pages._IDLE_S, False, 8)
    page = open_page(counter.app.local_url)
    expect(start(page, "quick")).to_contain_text("Done.")
    page.evaluate("window.stop()")  # ends the heartbeat, as locking a phone does
    for _ in range(4):
        page.wait_for_timeout(3000)
        with page.expect_response("**/queue/join*"):
            start(page, "quick")
    assert not counter.forgotten.is_set()
    assert counter.forgotten.wait(30)
