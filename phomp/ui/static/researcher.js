// The secret stays in this page and goes with each request; no cookie or address carries it.
const $ = (id) => document.getElementById(id);
const models = [];
let rules = null;
// By name, what is running. A newer job takes the place of its namesake.
const jobs = new Map();

function showJobs() {
  $("busy").hidden = !jobs.size;
  $("doing").textContent = [...jobs.keys()].join(", ");
  $("done").removeAttribute("value");
  $("stop").hidden = jobs.has("Saving"); // a change that was sent cannot be called back
}

async function run(name, work) {
  jobs.get(name)?.abort();
  const job = new AbortController();
  jobs.set(name, job);
  showJobs();
  const result = await work(job.signal);
  if (jobs.get(name) === job) jobs.delete(name);
  showJobs();
  return result;
}

// Gives null after a fault or a cancel.
async function post(action, fields = {}, signal = null, form = "json") {
  $("fault").hidden = true;
  try {
    const body = JSON.stringify({ secret: $("secret").value, rules, models, ...fields });
    const response = await fetch(`results/${action}`, { method: "POST", body, signal });
    if (!response.ok) throw new Error((await response.json().catch(() => ({}))).problem ?? "The server did not answer in time. Try again: scoring goes on from where it was.");
    return (await response[form]()) ?? true;
  } catch (error) {
    if (!signal?.aborted) Object.assign($("fault"), { textContent: error.message, hidden: false }).scrollIntoView();
    return null;
  }
}

const save = (action, fields) => run("Saving", () => post(action, fields));

async function refresh() {
  const view = await run("Analysing", (signal) => post("view", {}, signal));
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
async function score(model, signal) {
  let step = { done: 0, total: 1 };
  while (step && step.done < step.total) {
    step = await post("score", { models: [model], start: step.done }, signal);
    if (step) $("done").value = step.done / (step.total || 1);
  }
  return step;
}

async function addModel(model) {
  if (!(await run("Scoring", (signal) => score(model, signal)))) return;
  models.push(model);
  if (!(await refresh())) models.pop();
}

const onSubmit = (id, handle) => $(id).addEventListener("submit", (event) => { event.preventDefault(); handle(); });
fetch("results/prepare", { method: "POST", body: "{}" }); // while the secret is typed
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
  const answer = await run("Calculating", (signal) => post("power", { accuracy, power, tests }, signal));
  $("needed").value = answer ? `${answer.people} people, with one trial each` : "";
});
onSubmit("erase", async () => {
  const participant = $("erased").value;
  if (confirm(`Erase ${participant}? This cannot be undone.`) && (await save("erase", { participant }))) {
    $("erased").value = "";
    refresh();
  }
});
$("results").addEventListener("click", async ({ target: { dataset } }) => {
  if (dataset.model) {
    addModel(dataset.model);
  } else if (dataset.post) {
    const [keep, closed] = [dataset.keep, dataset.closed].map((value) => value && JSON.parse(value));
    if (await save(dataset.post, { participant: dataset.participant, keep, closed })) refresh();
  }
});
$("stop").addEventListener("click", () => jobs.forEach((job) => job.abort()));
$("export").addEventListener("click", async () => {
  const data = await run("Packing the data", (signal) => post("export", { identified: $("identified").checked }, signal, "blob"));
  if (data) Object.assign(document.createElement("a"), { href: URL.createObjectURL(data), download: "study.zip" }).click();
});
