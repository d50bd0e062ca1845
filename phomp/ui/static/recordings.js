// Gradio's audio box refuses what the browser calls video, which includes every WebM file.
// The server reads those, and names the fault in what it cannot read.
(() => {
  const PICKER = "#speech-audio input[type=file]";
  const before = (type, handle) => document.addEventListener(type, handle, { capture: true });

  before("click", ({ target }) => {
    if (target.matches?.(PICKER)) target.accept = "audio/*,video/*";
  });
  before("change", ({ target }) => {
    if (!target.matches?.(PICKER)) return;
    const chosen = new DataTransfer();
    for (const file of target.files) chosen.items.add(new File([file], file.name, { type: "audio/wav" }));
    target.files = chosen.files;
  });
  before("drop", (event) => {
    const picker = event.target.closest?.("#speech-audio") && document.querySelector(PICKER);
    if (!picker) return;
    event.preventDefault();
    event.stopPropagation();
    picker.files = event.dataTransfer.files;
    picker.dispatchEvent(new Event("change", { bubbles: true }));
  });
})();
