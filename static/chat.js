// Sends a message, shows the reply as it is written, and then takes the finished page from the server.

const byId = (id) => document.getElementById(id);
let turn = null; // its AbortController, while a reply is on its way

function showLatest() {
  byId("log").scrollTop = byId("log").scrollHeight;
}

function isFollowing() {
  const log = byId("log");
  return log.scrollHeight - log.scrollTop - log.clientHeight < 80;
}

function showProblem(text) {
  byId("problem").textContent = text;
  byId("problem").hidden = !text;
}

function addMessage(role, className) {
  const article = Object.assign(document.createElement("article"), { className: `message ${role}` });
  byId("notices").before(article);
  return article.appendChild(Object.assign(document.createElement("div"), { className }));
}

async function* eventsOf(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unread = "";
  for (let piece; !(piece = await reader.read()).done; ) {
    const blocks = (unread + piece.value).split("\n\n");
    unread = blocks.pop();
    for (const block of blocks) {
      const event = /^event: (\w+)\ndata: (.*)$/.exec(block);
      if (event) yield [event[1], JSON.parse(event[2])];
    }
  }
}

function write(reply, token) {
  const follows = isFollowing();
  if (token.html !== undefined) reply.innerHTML = token.html; // sanitised by the server
  else (reply.lastElementChild ?? reply).append(token.text);
  if (follows) showLatest();
}

async function showStored(address, replyText) {
  const findBox = () => document.querySelector("[name=find]");
  const [draft, sought, isSeeking] = [byId("message").value, findBox()?.value, document.activeElement === findBox()];
  await htmx.ajax("GET", address, { target: "#app", select: "#app", swap: "outerHTML" });
  const listing = [...document.querySelectorAll(".message.assistant")].pop()?.querySelector(".words");
  if (listing && replyText) listing.textContent = replyText;
  byId("message").value = draft;
  if (sought) findBox().value = sought;
  (isSeeking ? findBox() : byId("message")).focus();
  // A screen reader gets the reply once, whole, and not token by token.
  byId("spoken").textContent = (document.querySelector(".unanswered span") ?? [...document.querySelectorAll(".message > :first-child")].pop())?.textContent ?? "";
  showLatest();
}

async function takeTurn(form) {
  const body = new URLSearchParams(new FormData(form));
  let address, reply, replyText, problem = "";
  turn = new AbortController();
  byId("send").hidden = true;
  byId("stop").hidden = false;
  showProblem("");
  try {
    const options = { method: "POST", body, headers: { Accept: "text/event-stream" }, signal: turn.signal };
    const response = await fetch(form.getAttribute("action"), options);
    if (response.redirected) problem = "You have been signed out. Copy your message, and reload the page.";
    else if (response.status === 403 && !response.headers.get("Content-Type").includes("json")) problem = "This page is out of date. Copy your message, and reload it.";
    else if (!response.ok) problem = (await response.json()).error.message;
    else for await (const [name, data] of eventsOf(response)) {
      if (name === "start") {
        address = data.url;
        history.replaceState(null, "", address); // so that a reload finds this chat
        document.querySelectorAll(".welcome, .unanswered, #learning").forEach((part) => part.remove());
        if (body.has("message")) {
          addMessage("user", "words").textContent = body.get("message");
          byId("message").value = "";
        }
        reply = addMessage("assistant", "prose writing");
        showLatest();
      }
      if (name === "token") write(reply, data);
      if (name === "done") replyText = data.text;
      if (name === "error" && !data.error.retry) problem = data.error.message;
    }
  } catch (error) {
    if (error.name !== "AbortError") problem = "The server did not answer. Nothing is lost: send it again.";
  }
  if (turn.signal.aborted) await new Promise((done) => setTimeout(done, 400)); // for the server to note it
  if (address) await showStored(address, replyText).catch(() => {});
  turn = null;
  byId("send").hidden = false;
  byId("stop").hidden = true;
  showProblem(problem);
}

document.addEventListener("submit", (event) => {
  if (!event.target.matches("[data-turn]")) return;
  event.preventDefault();
  if (!turn) takeTurn(event.target);
});

document.addEventListener("click", (event) => {
  if (event.target.closest("#stop")) turn?.abort();
});

document.addEventListener("keydown", (event) => {
  // Enter also confirms a word in an input method, as for Chinese.
  if (event.target.id === "message" && event.key === "Enter" && !event.shiftKey && !event.isComposing) {
    event.preventDefault();
    event.target.form.requestSubmit();
  }
});

// What is learned arrives after the reply, and should not land below the edge.
let wasFollowing = false;
document.addEventListener("htmx:beforeSwap", () => (wasFollowing = isFollowing()));
document.addEventListener("htmx:afterSettle", () => wasFollowing && showLatest());

showLatest();
