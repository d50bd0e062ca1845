import re

import pandas as pd
from playwright.sync_api import expect

from phomp.symbolism.benchmark.shipped import shipped_results
from phomp.symbolism.benchmark.summary import OTHER_FAMILIES


def test_it_opens_on_the_shipped_results_and_drills_down(visit):
    page, gpt2 = visit("Research"), shipped_results()[0]
    first_row = page.locator("#benchmark-means tr").nth(1)
    expect(first_row).to_contain_text(f"{gpt2.rows().gloss['all']:.3f}")
    expect(page.locator(".js-plotly-plot:visible")).to_have_count(3)
    expect(page.locator("#benchmark-tables")).to_contain_text("0.856")
    subword = next(each for each in shipped_results() if each.label == "Tiny-subword").items
    one_token = page.locator("#tokenizer-study tr", has_text="one token").first
    expect(one_token).to_contain_text(f"{subword.one_token_control.sum():,.0f}")
    page.click("#benchmark-group input")
    page.get_by_role("option", name="-oil").click()
    expect(page.locator("#benchmark-items b").first).to_have_text(re.compile(r"oil / "))
    page.check("#benchmark-unrelated input")
    expect(first_row).to_contain_text(f"{gpt2.rows(OTHER_FAMILIES).n['all']:,}")
    expect(one_token).to_contain_text(
        f"{subword[~subword.same_family].one_token_control.sum():,.0f}"
    )


def test_a_run_can_be_cancelled_and_own_pairs_give_a_report(visit, tmp_path, open_page):
    page = visit("Research")
    expect(page.locator("#benchmark-means table")).to_be_visible()
    page.get_by_role("button", name="Run another model").click()
    page.click("#benchmark-model input")
    page.get_by_role("option", name="DistilGPT-2").click()
    page.fill("#benchmark-count input[type=number]", "100")
    page.click("#benchmark-run")
    expect(page.locator("#benchmark-run-status")).to_contain_text("Scoring with DistilGPT-2")
    page.click("#benchmark-run-cancel")
    expect(page.locator("#benchmark-run-status")).to_contain_text("Cancelled")

    (tmp_path / "own.csv").write_text("group;pair\n<i>;The {cat/cats} sleeps.\nb;He {is/am} here.")
    page.set_input_files("#benchmark-pairs input[type=file]", tmp_path / "own.csv")
    expect(page.locator("#benchmark-pairs").get_by_label("Clear", exact=True)).to_be_visible()
    page.click("#benchmark-run")
    expect(page.locator("#benchmark-items")).to_contain_text("The cat / cats sleeps.")
    page.click("#benchmark-prepare")
    for name in ("summary.csv", "report.html"):
        with page.expect_download() as download:
            page.click(f"#benchmark-files a[download='{name}']")
        download.value.save_as(tmp_path / name)
    assert list(pd.read_csv(tmp_path / "summary.csv").phonestheme) == ["<i>", "b", "all"]
    report = open_page((tmp_path / "report.html").as_uri())
    expect(report.locator(".js-plotly-plot").first).to_contain_text("<i>")


def test_on_a_phone_the_choices_stand_one_below_another(visit):
    page = visit("Research", viewport={"width": 375, "height": 800})
    expect(page.locator("#benchmark-means table")).to_be_visible()
    assert page.locator("#benchmark-unrelated").bounding_box()["width"] > 300
