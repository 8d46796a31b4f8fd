// Small comforts. Every page works without them.

document.addEventListener("change", ({ target }) => {
  if (target.matches("[data-all]")) {
    for (const box of target.form.querySelectorAll("[name=id]")) box.checked = target.checked;
  }
});

let typing;
document.addEventListener("input", ({ target }) => {
  const form = target.closest("[data-live]");
  if (!form) return;
  clearTimeout(typing);
  typing = setTimeout(() => {
    const address = `${location.pathname}?${new URLSearchParams(new FormData(form))}`;
    const part = form.dataset.live;
    history.replaceState(null, "", address);
    htmx.trigger(form, "htmx:abort");
    htmx.ajax("GET", address, { source: form, target: part, select: part, swap: "outerHTML" }).catch(() => {});
  }, 200);
});

// Opening "Correct" puts the cursor in its text.
document.addEventListener("toggle", ({ target }) => {
  if (target.matches(".correcting[open]")) target.querySelector("textarea").focus();
}, true);

// A second click while a slow form is on its way would send it twice.
document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.method !== "post" || form.matches("[data-turn]")) return;
  if (form.ariaBusy) event.preventDefault();
  form.ariaBusy = "true";
});
addEventListener("pageshow", () => {
  for (const form of document.querySelectorAll("form[aria-busy]")) form.ariaBusy = null;
});

document.addEventListener("htmx:beforeRequest", (event) => {
  if (document.hidden && event.target.matches("[data-poll]")) event.preventDefault();
});
