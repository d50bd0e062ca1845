// Runs once, with Gradio's `element` and `trigger` in scope.
const send = (button) => {
  if (button && !button.disabled && button.offsetParent) {
    trigger("submit", { action: button.dataset.action, trial: button.dataset.trial });
  }
};
const ACTIONS = { a: "a", 1: "a", arrowleft: "a", b: "b", 2: "b", arrowright: "b", n: "next", enter: "next", " ": "next" };

element.addEventListener("click", (event) => send(event.target.closest("button[data-action]")));
document.addEventListener("keydown", (event) => {
  const isTyping = event.target.closest("input, textarea");
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey || !element.offsetParent) return;
  const action = ACTIONS[event.key.toLowerCase()];
  const button = element.querySelector(`button[data-action="${action}"]:enabled`);
  // Enter and the space bar belong to any other control that has the focus.
  const other = event.target.closest("button:not([data-action], [role=tab]), summary");
  if (!button || (other && event.key !== "n" && action === "next")) return;
  event.preventDefault();
  event.stopPropagation();
  if (!event.repeat) send(button);
}, true);
