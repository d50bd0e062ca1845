import sqlite3

from playwright.sync_api import expect

from phomp import MinimalPair


def saved(server, class_code):
    database = sqlite3.connect(server.data / "classroom.sqlite")
    query = "SELECT pair, chose_control FROM answers WHERE class = ? ORDER BY rowid"
    return database.execute(query, (class_code,)).fetchall()


def test_a_click_is_saved_as_what_was_clicked_and_explained(visit, server):
    page = visit(path="?class=clicks")
    clicked = page.locator("#trial-b > span").inner_text()
    page.dblclick("#trial-b")
    expect(page.locator("#trial-feedback")).to_contain_text("saved")
    [(text, chose_control)] = saved(server, "clicks")
    assert MinimalPair.parse(text).sentences[not chose_control].text == clicked
    expect(page.locator("#trial-score")).to_contain_text(f"You: {chose_control} of 1")
    expect(page.locator("#trial-score")).to_contain_text("54.6%")
    expect(page.locator("#trial-models .badge")).to_contain_text(["GPT-2", "Distil", "SmolLM2"])


def test_keys_play_and_a_held_key_answers_one_trial(visit, server):
    page = visit(path="?class=keys")
    expect(page.locator("#trial-a")).to_be_enabled()
    page.keyboard.down("a")
    expect(page.locator("#trial-next")).to_be_visible()
    page.keyboard.press("Enter")
    expect(page.locator("#trial-a")).to_be_enabled()
    page.keyboard.down("a")  # still held, so a repeat
    page.keyboard.up("a")
    page.keyboard.press("b")
    expect(page.locator("#trial-b")).to_contain_text("Your choice")
    assert len(saved(server, "keys")) == 2


def test_visitors_share_a_live_tally_and_nothing_else(visit):
    teacher, student = visit(path="?class=live"), visit("A/B trials")
    shown = teacher.locator("#trial-a").inner_text()
    student.get_by_role("button", name="For a class").click()
    student.locator("#trial-class input").press_sequentially("Live")
    student.click("#trial-a")
    expect(teacher.locator("#trial-tally")).to_contain_text("1 person")
    expect(teacher.locator("#trial-score")).to_contain_text("0 of 0")
    assert teacher.locator("#trial-a").inner_text() == shown
    assert student.locator("#trial-a > span").inner_text() not in shown
