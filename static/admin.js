// Django's search boxes replace a labelled <select> with elements that have no name.
window.django?.jQuery(() => {
  for (const select of document.querySelectorAll("select.admin-autocomplete")) {
    for (const part of select.nextElementSibling?.querySelectorAll("[role]") ?? []) {
      part.removeAttribute("aria-labelledby");
      part.ariaLabel = select.labels[0].textContent;
    }
  }
});

for (const button of document.querySelectorAll("[data-print]")) {
  button.hidden = false;
  button.addEventListener("click", () => window.print());
}
