import re
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from phomp import MinimalPair, Scorer
from phomp.charts.markup import number
from phomp.symbolism import phonemes
from phomp.symbolism.pairs import EXAMPLE

TICKED = 5 + phonemes.is_installed()


def score(page, typed):
    page.fill("#pair-input textarea", typed)
    page.click("#pair-score")
    return page.locator("#pair-results")


def test_the_example_shows_each_models_scores_tokens_and_margins(visit):
    results = score(page := visit(), EXAMPLE)
    expect(results.locator(".reading h3")).to_contain_text(["GPT-2", "DistilGPT-2", "SmolLM2-135M"])
    row = Scorer("distilbert/distilgpt2").score([MinimalPair.parse(EXAMPLE)]).iloc[0]
    reading = results.locator(".reading").nth(1)
    for value in row:
        expect(reading).to_contain_text(number(value))
    expect(reading.locator(".strip").first.locator(".word span")).to_have_text(["gl", "enth", "or"])
    expect(results.locator(".why").first).to_contain_text("The sentence score disagrees")
    expect(page.locator("#pair-chart .point")).to_have_count(3 * TICKED)
    letters = results.locator(".reading", has_text="Tiny-character").locator(".strip").first
    expect(letters.locator(".word span")).to_have_text(list("␣glenthor"))


@pytest.mark.skipif(not phonemes.is_installed(), reason="needs the phonemes extra")
def test_words_that_sound_alike_are_a_tie_for_the_phoneme_model(visit):
    results = score(visit(), "The {knight/night} rode on.")
    reading = results.locator(".reading", has_text="Tiny-phoneme")
    expect(reading).to_contain_text("the gloss is a tie")
    expect(reading.locator(".word span")).to_have_text(["␣", "n", "aɪ", "t"] * 2)


def test_sampling_a_phonestheme_shows_its_meaning_and_scores_the_pair(visit):
    page = visit()
    page.click("#pair-phonestheme input")
    page.get_by_role("option", name="sn-").click()
    expect(page.locator("#pair-input textarea")).to_have_value(re.compile(r"\{sn\w+/"))
    expect(page.locator("#pair-about")).to_contain_text("sniff")
    expect(page.locator("#pair-results .reading")).to_have_count(TICKED)
    page.fill("#pair-input textarea", "A {b/c} d")
    expect(page.locator("#pair-about")).not_to_contain_text("sniff")


@pytest.mark.parametrize(
    ("typed", "message"),
    [("The {glim snim} shone", "one slash"), ("so " * 9000 + "{a/b} c", "Shorten it")],
    ids=["malformed", "long"],
)
def test_bad_input_gets_one_message_and_stays(visit, typed, message):
    page = visit()
    expect(score(page, typed).get_by_role("alert")).to_have_text([re.compile(message)])
    expect(page.locator("#pair-input textarea")).to_have_value(typed)


def test_a_folder_scores_beside_a_name_that_fails(visit, tiny_causal):
    page = visit()
    page.get_by_role("button", name="Models").click()
    page.fill("#pair-models textarea", f"{tiny_causal('llama')}\n<b>no model")
    results = score(page, EXAMPLE)
    expect(results.locator(".reading")).to_have_count(TICKED + 1)
    expect(results.get_by_role("alert")).to_contain_text("“<b>no model” is neither")


def test_typed_text_stays_text(visit):
    page, word = visit(), "<img src=x onerror=alert(1)>`$`\\n"
    results = score(page, f"A {{{word}/<b>$x$}} shone.")
    expect(results.locator("th", has_text=word)).to_have_count(TICKED)
    expect(results.locator("img")).to_have_count(0)
    expect(page.locator("#pair-chart .xtitle")).to_contain_text("<b>$x$")


def test_a_phone_needs_no_sideways_scrolling(visit):
    page = visit(viewport={"width": 390, "height": 800})
    expect(score(page, EXAMPLE).locator(".reading")).to_have_count(TICKED)
    for selector in ("html", ".reading > div"):
        assert page.eval_on_selector(selector, "box => box.scrollWidth <= box.clientWidth")


def test_a_link_carries_a_pair_and_scores_it(visit, server, open_page):
    typed = "A {glim/snim} & <i>café</i> #1 shone+lit."
    page = visit(path="?" + urlencode({"pair": typed}))
    expect(page.locator("#pair-input textarea")).to_have_value(typed)
    expect(page.locator("#pair-link")).to_be_visible()
    again = open_page(server.url + page.get_attribute("#pair-link", "href"))
    expect(again.locator("#pair-input textarea")).to_have_value(typed)
