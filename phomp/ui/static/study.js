// The page moves on at once. Answers wait in an outbox, which outlives a reload, until the server has them.
const $ = (id) => document.getElementById(id);
const SECTIONS = ["message", "welcome", "declined", "trial", "done"];
const KEYS = { a: "a", 1: "a", b: "b", 2: "b" };
const DOUBLE_TAP_MS = 300;
const RETRY_MS = 2000;

const query = Object.fromEntries(new URLSearchParams(location.search));
const isPreview = Object.keys(query).some((name) => name.toLowerCase() === "preview");

function remembered(name, value) {
  try {
    const storage = isPreview ? sessionStorage : localStorage;
    const key = `phomp/${document.body.dataset.study}/${name}`;
    if (value === undefined) return JSON.parse(storage.getItem(key));
    storage.setItem(key, JSON.stringify(value));
  } catch {
    // Some browsers give an embedded page no storage.
  }
  return value;
}

const randomId = () => crypto.getRandomValues(new Uint32Array(4)).join("-");
const browser = remembered("browser") ?? remembered("browser", history.state?.browser ?? randomId());
history.replaceState({ browser }, ""); // outlives a reload where there is no storage
let run = null, trials = [], outbox = [], place = -1, firstLanguage = null;
let shownAt = 0, focusLosses = 0, isAway = false, isResumed = false, pointer = "mouse", unlock, retry;
let hasConsented = false, isSyncing = false, mustSyncAgain = false;

function show(section) {
  const isNew = $(section).hidden;
  for (const each of SECTIONS) $(each).hidden = each !== section;
  if (isNew) ($(section).querySelector("h1") ?? $(section)).focus();
}

function goTo(next) {
  if (next === place) return;
  place = next;
  if (place >= trials.length) {
    $("progress").textContent = "Done";
    return show("done");
  }
  const trial = trials[place];
  const alike = trials.filter((each) => each.is_practice === trial.is_practice);
  $("progress").textContent = `${trial.is_practice ? "Practice" : "Trial"} ${alike.indexOf(trial) + 1} of ${alike.length}`;
  $("bar").value = place / trials.length;
  $("question").textContent = trial.question;
  const buttons = [$("choice-a"), $("choice-b")];
  trial.sentences.forEach(([left, word, right], side) => {
    const bold = Object.assign(document.createElement("b"), { textContent: word });
    buttons[side].lastElementChild.replaceChildren(left, bold, right);
  });
  const lock = (isLocked) => buttons.forEach((button) => button.setAttribute("aria-disabled", isLocked));
  lock(true);
  clearTimeout(unlock);
  unlock = setTimeout(lock, DOUBLE_TAP_MS, false);
  show("trial");
  $("question").focus({ preventScroll: true });
  focusLosses = 0;
  shownAt = performance.now();
  requestAnimationFrame(() => { if (!focusLosses) shownAt = performance.now(); });
}

function answer(side, input, event) {
  if ($("trial").hidden) return;
  const rt_ms = Math.max(0, Math.round(event.timeStamp - shownAt));
  outbox.push({ number: place, side, rt_ms, input, focus_losses: focusLosses, resumed: isResumed });
  isResumed = false;
  remembered(run, outbox);
  goTo(place + 1);
  sync();
}

function adopt(state) {
  if (!state.run) {
    [run, place, outbox, firstLanguage] = [null, -1, [], null];
    if ($("declined").hidden && !hasConsented) show("welcome");
    return;
  }
  const hadConsented = hasConsented;
  hasConsented = false;
  if (state.run !== run) {
    [run, trials, place, outbox] = [state.run, state.trials, -1, []];
    isResumed = !hadConsented;
  }
  // Another tab may have come further. Only answers that follow on from the server's still count.
  const waiting = [...outbox, ...(remembered(run) ?? [])];
  outbox = [];
  for (let next; (next = waiting.find((each) => each.number === state.answered + outbox.length)); ) outbox.push(next);
  remembered(run, outbox);
  mustSyncAgain ||= outbox.length > 0;
  goTo(state.answered + outbox.length);
  if (state.code && $("debrief").hidden) finish(state);
}

function finish({ code, debrief, return_url }) {
  const paragraph = (text) => Object.assign(document.createElement("p"), { textContent: text.trim() });
  $("debrief-text").replaceChildren(...debrief.split("\n\n").map(paragraph));
  $("code").textContent = code;
  $("return").hidden = !return_url;
  $("return").href = return_url ?? "";
  $("closing").hidden = $("saving").hidden = true;
  $("debrief").hidden = false;
  $("debrief").focus();
}

async function sync() {
  mustSyncAgain = isSyncing;
  if (isSyncing) return;
  isSyncing = true;
  clearTimeout(retry);
  try {
    const response = await fetch(`study/api/${hasConsented ? "join" : "save"}`, {
      method: "POST",
      body: JSON.stringify({ query, browser, run, answers: outbox, first_language: firstLanguage }),
      signal: AbortSignal.timeout?.(20000),
    });
    const state = await response.json();
    if (response.status === 409) {
      $("message").textContent = state.problem;
      place = -1;
      show("message");
    } else if (response.ok) adopt(state);
    else {
      if (!run) $("message").textContent = state.problem;
      throw new Error(state.problem);
    }
    $("unsaved").hidden = true;
  } catch {
    $("unsaved").hidden = false;
    mustSyncAgain = false;
    retry = setTimeout(sync, RETRY_MS);
  }
  isSyncing = false;
  if (mustSyncAgain) sync();
}

for (const side of ["a", "b"]) {
  $(`choice-${side}`).addEventListener("click", (event) => {
    const isPointer = event.detail > 0;
    const isSecondTap = event.detail > 1 && event.timeStamp - shownAt < 2 * DOUBLE_TAP_MS;
    if (isPointer && (isSecondTap || event.currentTarget.getAttribute("aria-disabled") === "true")) return;
    answer(side, isPointer ? pointer : "key", event);
  });
}
let heldKey = null;
addEventListener("keydown", (event) => {
  const side = KEYS[event.key?.toLowerCase()];
  // A key held through the last trial must not type into the closing question.
  if (event.repeat && (event.key === heldKey || !$("trial").hidden) && event.key !== "Tab") return event.preventDefault();
  if (!side || $("trial").hidden || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  heldKey = event.key;
  answer(side, "key", event);
});
addEventListener("keyup", () => { heldKey = null; });
addEventListener("pointerdown", (event) => { pointer = event.pointerType || "mouse"; isAway = false; });
// A phone that locks or changes app may report only that the page is hidden.
const leave = () => { focusLosses += !isAway; isAway = true; };
const comeBack = () => { isAway = false; sync(); };
addEventListener("blur", leave);
addEventListener("focus", comeBack);
document.addEventListener("visibilitychange", () => (document.hidden ? leave() : comeBack()));
addEventListener("beforeunload", (event) => { if (outbox.length && !$("unsaved").hidden) event.preventDefault(); });
$("consent").addEventListener("click", () => {
  hasConsented = true;
  $("message").textContent = "Starting…";
  show("message");
  sync();
});
$("decline").addEventListener("click", () => show("declined"));
$("retry").addEventListener("click", () => sync());
$("closing").addEventListener("submit", (event) => {
  event.preventDefault();
  firstLanguage = $("language").value.toWellFormed?.() ?? $("language").value;
  $("saving").hidden = false;
  sync();
});
$("preview").hidden = !isPreview;
sync();
