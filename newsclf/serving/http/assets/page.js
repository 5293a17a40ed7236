// The server sends pieces of HTML in which every user's text is already escaped. This file puts them in place.
const [model, unlock, token, review, paste, text, answer, problem, outcome, spoken] =
  "model unlock token review paste text answer problem outcome spoken"
    .split(" ")
    .map((id) => document.getElementById(id));

// Gives null, and shows why, if the server refuses or is gone.
async function ask(action, fields = {}) {
  const headers = { "Content-Type": "application/json" };
  if (sessionStorage.token) headers.Authorization = `Bearer ${sessionStorage.token}`;
  try {
    const response = await fetch(`page/${action}`, { method: "POST", headers, body: JSON.stringify(fields) });
    unlock.hidden = response.status !== 401;
    problem.textContent = "";
    if (response.ok) return await response.text();
    if (unlock.hidden) {
      problem.textContent = (await response.json()).error;
    } else {
      if (sessionStorage.token) problem.textContent = "That is not the token.";
      token.select();
    }
  } catch {
    problem.textContent = "The server doesn't answer. Is newsclf serve still running?";
  }
  outcome.textContent = "";
  return null;
}

// Pasted text can hold half of a surrogate pair, which the server would refuse.
const typed = () => text.value.toWellFormed();

// One request at a time, and then another if the text or the model has moved on: answers never arrive out of order.
let explaining = false;
let stale = false;
async function explain() {
  stale = true;
  if (explaining) return;
  explaining = true;
  while (stale) {
    stale = false;
    answer.innerHTML = (text.value.trim() && (await ask("explain", { text: typed() }))) || "";
  }
  explaining = false;
  spoken.textContent = answer.querySelector(".verdict")?.innerText ?? "";
}

// A key pressed while the model learns is dropped, or it would label a document that nobody has seen.
async function act(action, fields) {
  if (document.body.ariaBusy === "true") return;
  document.body.ariaBusy = "true";
  const focused = document.activeElement.getAttribute("aria-keyshortcuts");
  const html = await ask(action, fields);
  if (html !== null) {
    review.innerHTML = html;
    model.textContent = review.firstElementChild.dataset.model;
    outcome.textContent = review.firstElementChild.dataset.outcome;
    paste.hidden = false;
    buttonFor(focused)?.focus();
    await explain();
  }
  document.body.ariaBusy = "false";
}

const buttonFor = (key) =>
  [...review.querySelectorAll("[aria-keyshortcuts]")].find(
    (button) => button.getAttribute("aria-keyshortcuts") === key,
  );

async function start() {
  await act("review");
  if (!paste.hidden && !review.firstElementChild.dataset.key) text.focus();
}

text.addEventListener("input", () => {
  outcome.textContent = "";
  explain();
});

document.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-action]");
  if (!button) return;
  const { action } = button.dataset;
  const label = ("fromMenu" in button.dataset ? button.previousElementSibling : button).value;
  act(action, action === "teach" ? { text: typed(), label } : { key: review.firstElementChild.dataset.key, label });
});

document.addEventListener("keydown", (event) => {
  if (event.repeat || event.isComposing || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "Escape") event.target.blur();
  else if (!event.target.matches("textarea, input, select")) buttonFor(event.key.toLowerCase())?.click();
});

unlock.addEventListener("submit", (event) => {
  event.preventDefault();
  sessionStorage.token = token.value;
  token.blur();
  start();
});

start();
