() => addEventListener("pagehide", ({ persisted }) => {
  if (persisted) return; // the back button may bring the page back
  const { root, api_prefix } = window.gradio_config;
  const body = JSON.stringify({ data: [], session_hash: window.__gradio_session_hash__ });
  navigator.sendBeacon(`${root}${api_prefix}/run/closed`, new Blob([body], { type: "application/json" }));
})
