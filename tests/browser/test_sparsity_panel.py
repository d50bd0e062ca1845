from playwright.sync_api import expect

from phomp.core.paths import ASSETS
from phomp.speech.language_table import paper_languages


def test_it_opens_on_the_paper_and_places_own_texts_and_results(visit, tmp_path):
    page = visit("Research")
    page.get_by_role("tab", name="Language lab").click()
    expect(page.locator("#sparsity-tables")).to_contain_text("helps 18 of 21 languages")
    page.click("#sparsity-measure input")
    page.get_by_role("option", name="mean word length").click()
    expect(page.locator("#sparsity-scatter .xtitle")).to_have_text("mean word length")

    page.get_by_role("button", name="Measure your own texts").click()
    own = page.locator("#sparsity-own")
    page.click("#sparsity-run")
    expect(own).to_contain_text("Paste a text")
    page.fill("#sparsity-text textarea", "<b>the</b> cat saw the dog\nthe dog ran")
    page.set_input_files("#sparsity-files input[type=file]", ASSETS / "english.txt")
    paper_languages()[:4].to_csv(tmp_path / "languages.csv")
    page.set_input_files("#sparsity-results input[type=file]", tmp_path / "languages.csv")
    for box in ("#sparsity-files", "#sparsity-results"):
        expect(page.locator(box).get_by_label("Clear", exact=True)).to_be_visible()
    expect(page.locator("#sparsity-scatter .legend")).to_contain_text("Yours")
    page.click("#sparsity-run")
    expect(own.locator("tr").nth(1).locator("td")).to_have_text(["8", "8"])
    expect(own).to_contain_text("at least 11 languages")
    expect(page.locator("#sparsity-zipf .legendtext")).to_have_text(["english.txt", "Pasted text"])
