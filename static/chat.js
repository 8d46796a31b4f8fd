function showLatest() {
  const log = document.getElementById("log");
  if (log) log.scrollTop = log.scrollHeight;
}

function showProblem() {
  const problem = document.getElementById("problem");
  problem.textContent = "The server did not answer. Your message is still here; send it again.";
  problem.hidden = false;
}

document.addEventListener("keydown", (event) => {
  // Enter also confirms a word in an input method, as for Chinese.
  if (event.target.id === "message" && event.key === "Enter" && !event.shiftKey && !event.isComposing) {
    event.preventDefault();
    event.target.form.requestSubmit();
  }
});

// A lapsed sign-in is answered with the sign-in page, which has nothing to swap in.
document.addEventListener("htmx:beforeSwap", (event) => {
  const address = new URL(event.detail.xhr.responseURL);
  if (address.searchParams.has("next")) {
    event.preventDefault();
    location.assign(address);
  }
});

document.addEventListener("htmx:sendError", showProblem);
document.addEventListener("htmx:responseError", showProblem);
document.addEventListener("htmx:afterSettle", showLatest);
showLatest();
