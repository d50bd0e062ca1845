// The secret stays in this page and goes with each request; no cookie or address carries it.
const $ = (id) => document.getElementById(id);
const models = [];
let rules = null;
let scoring = null;

async function post(action, fields = {}, signal = null) {
  $("fault").hidden = true;
  $("busy").hidden = Boolean(signal);
  try {
    const body = JSON.stringify({ secret: $("secret").value, rules, models, ...fields });
    const response = await fetch(`results/${action}`, { method: "POST", body, signal });
    if (!response.ok) throw new Error((await response.json().catch(() => ({}))).problem ?? "The server did not answer in time. Try again: scoring goes on from where it was.");
    return response;
  } catch (error) {
    if (!signal?.aborted) Object.assign($("fault"), { textContent: error.message, hidden: false }).scrollIntoView();
    return null;
  } finally {
    $("busy").hidden = true;
  }
}

async function refresh() {
  const view = await (await post("view"))?.json();
  if (!view) return false;
  rules = view.rules;
  $("max_failed_checks").value = rules.max_failed_checks;
  $("min_median_rt_ms").value = rules.min_median_rt_ms;
  $("finished_only").checked = rules.finished_only;
  $("sign-in").hidden = true;
  $("desk").hidden = false;
  $("results").innerHTML = view.html;
  drawFigures();
  return true;
}

// In steps, each of which the server keeps, so that a cancelled run goes on from where it was.
async function score(model) {
  scoring?.abort();
  const { signal } = (scoring = new AbortController());
  $("scored").removeAttribute("value");
  $("scoring").hidden = false;
  let step = { done: 0, total: 1 };
  while (step && step.done < step.total) {
    step = await (await post("score", { models: [model], start: step.done }, signal))?.json();
    if (step) $("scored").value = step.done / (step.total || 1);
  }
  if (signal === scoring.signal) $("scoring").hidden = true;
  if (!step) return;
  models.push(model);
  if (!(await refresh())) models.pop();
}

const onSubmit = (id, handle) => $(id).addEventListener("submit", (event) => { event.preventDefault(); handle(); });
onSubmit("sign-in", refresh);
onSubmit("rules", () => {
  rules = {
    max_failed_checks: $("max_failed_checks").valueAsNumber,
    min_median_rt_ms: $("min_median_rt_ms").valueAsNumber,
    finished_only: $("finished_only").checked,
  };
  refresh();
});
$("rules").addEventListener("change", () => $("rules").requestSubmit());
onSubmit("power", async () => {
  const [accuracy, power, tests] = ["accuracy", "wanted-power", "tests"].map((id) => $(id).valueAsNumber);
  const answer = await (await post("power", { accuracy, power, tests }))?.json();
  $("needed").value = answer ? `${answer.people} people, with one trial each` : "";
});
onSubmit("erase", async () => {
  const participant = $("erased").value;
  if (confirm(`Erase ${participant}? This cannot be undone.`) && (await post("erase", { participant }))) {
    $("erased").value = "";
    refresh();
  }
});
$("results").addEventListener("click", async ({ target: { dataset } }) => {
  if (dataset.model) {
    score(dataset.model);
  } else if (dataset.post) {
    const [keep, closed] = [dataset.keep, dataset.closed].map((value) => value && JSON.parse(value));
    if (await post(dataset.post, { participant: dataset.participant, keep, closed })) refresh();
  }
});
$("stop").addEventListener("click", () => scoring.abort());
$("export").addEventListener("click", async () => {
  const data = await (await post("export", { identified: $("identified").checked }))?.blob();
  if (data) Object.assign(document.createElement("a"), { href: URL.createObjectURL(data), download: "study.zip" }).click();
});
