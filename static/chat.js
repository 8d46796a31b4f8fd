// Sends a message, shows the reply as it is written, and then takes the finished page from the server.

const byId = (id) => document.getElementById(id);
let turn = null; // its AbortController, while a reply is on its way
const waiting = []; // messages sent meanwhile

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
  await htmx.ajax("GET", address, { target: "#app", select: "#app", swap: "outerHTML" });
  const listing = [...document.querySelectorAll(".message.assistant")].pop()?.querySelector(".words");
  if (listing && replyText) listing.textContent = replyText;
  // A screen reader gets the reply once, whole, and not token by token.
  byId("spoken").textContent = (document.querySelector(".unanswered span") ?? [...document.querySelectorAll(".message > :first-child")].pop())?.textContent ?? "";
  showLatest();
}

// `message` has left the box already. It returns there if it could not be sent.
async function takeTurn(form, message) {
  const body = new URLSearchParams(new FormData(form));
  if (message) body.set("message", message);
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
        if (message) addMessage("user", "words").textContent = message;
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
  const isCurrent = address && (await showStored(address, replyText).then(() => true, () => false));
  turn = null;
  byId("send").hidden = false;
  byId("stop").hidden = true;
  showProblem(problem);
  if (address && !problem && isCurrent && waiting.length) return takeTurn(byId("message").form, waiting.shift());
  const unsent = [!address && message, ...waiting.splice(0), byId("message").value].filter(Boolean).join("\n");
  if (unsent !== byId("message").value) byId("message").value = unsent;
}

document.addEventListener("submit", (event) => {
  if (!event.target.matches("[data-turn]")) return;
  event.preventDefault();
  const box = event.target.elements.message;
  const message = box?.value;
  if (box) box.value = "";
  if (!turn) takeTurn(event.target, message);
  else if (message) waiting.push(message);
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

// What is being typed outlives the page's replacement.
let typed = null;
const findBox = () => document.querySelector("[name=find]");
document.addEventListener("htmx:beforeSwap", (event) => {
  if (event.detail.target.id !== "app") return;
  const { value, selectionStart, selectionEnd } = byId("message");
  typed = { value, selectionStart, selectionEnd, sought: findBox()?.value, isSeeking: document.activeElement === findBox() };
});
document.addEventListener("htmx:afterSwap", () => {
  if (!typed) return;
  byId("message").value = typed.value;
  byId("message").setSelectionRange(typed.selectionStart, typed.selectionEnd);
  if (typed.sought) findBox().value = typed.sought;
  (typed.isSeeking ? findBox() : byId("message")).focus();
  typed = null;
});

// What is learned arrives after the reply, and should not land below the edge.
let wasFollowing = false;
document.addEventListener("htmx:beforeSwap", () => (wasFollowing = isFollowing()));
document.addEventListener("htmx:afterSettle", () => wasFollowing && showLatest());

showLatest();
