from itertools import pairwise

from playwright.sync_api import expect

LOSS_LABELS = """async (job) => {
  await (await import("/page/data/job-details.js")).showJob(job);
  const labels = [...document.querySelectorAll("#losses .ytick text")];
  return labels.map((it) => it.getBoundingClientRect().toJSON()).sort((a, b) => b.top - a.top);
}"""


def test_plotly_waits_for_its_views_and_gets_every_point_once_zoomed(tab):
    page = tab.page
    tab.exchange("/v1/designs", lambda: tab.open("design"))
    expect(page.locator("link[rel=prefetch]")).to_be_attached()
    expect(page.locator("script[src*=plotly]")).to_have_count(0)
    page.hover("nav >> text=Far field")
    expect(page.locator("script[src*=plotly]")).to_have_count(1)

    page.click("nav >> text=Data and models")
    tab.settle()
    rows = [f"{400 + step / 10},{0.9 if step == 1501 else 0.1}" for step in range(3000)]
    spike = "\n".join(["wavelength (nm),reflectance", *rows])
    tab.exchange("/preview", lambda: tab.choose_file("#sweep-file", "spike.csv", spike))
    [seen] = tab.curves("#preview-plot").values()
    assert len(seen) < 400
    assert max(seen) == 0.9
    tab.drag("#preview-plot .nsewdrag", (0.4, 0.5), (0.6, 0.5))
    page.wait_for_function("() => document.querySelector('#preview-plot').data[0].y.length > 400")


def test_the_labels_of_a_loss_axis_stay_apart(tab):
    tab.page.route("**/v1/jobs", lambda _: None)  # Unanswered, so no poll redraws the job.
    page = tab.open("data")
    expect(page.locator("#jobs")).to_be_visible()
    for least in (0.25, 0.06, 0.03, 0.004, 1e-5):
        curve = {"epoch": [1, 2, 3], "training": [0.4, 0.3, least], "validation": [0.4, 0.3, 0.3]}
        job = {"id": str(least), "kind": "train", "losses": {"field": curve}, "warnings": []}
        boxes = page.evaluate(LOSS_LABELS, job)
        assert len(boxes) > 1
        assert all(upper["bottom"] <= lower["top"] for lower, upper in pairwise(boxes)), least
