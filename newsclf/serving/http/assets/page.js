// The three views, and what each button and key does. HTML from the server has every user's text escaped.
import * as choices from "./choices.js";
import { isolated, named, save, say, warn } from "./saving.js";
import { Refusal, ask, request, server } from "./server.js";

const $ = (id) => document.getElementById(id);
const DOUBLE_PRESS = 400;
const tab = (sessionStorage.tab ??= String(Math.random()));

let model, progress, view;
let queued = null; // the document in the queue's view
let pasted = null; // the text in the box, as last explained
let opened = false; // whether that document was opened from a list, to go back to afterwards
const listing = { kind: "answers", more: null };
let busy = false;
let lastPress = { control: null, finished: 0 };
const steps = []; // this tab's own answers and skips, for Undo

const subject = () => (view === "trial" ? pasted : queued);
const tagsIn = (label) => (label ? label.split("\n") : []);
const typed = () => $("text").value.toWellFormed(); // the server would refuse half of a surrogate pair

// Drawing

function take(reply) {
  if (String(model?.labels) !== String(reply.model.labels)) {
    if (model) warn("The model has other labels now, so check the keys before you go on.");
    choices.make(reply.model.labels);
  }
  ({ model, progress } = reply);
  document.title = `${model.name} · newsclf`;
  $("model").textContent = model.name;
  $("answer-count").textContent = progress.answers.toLocaleString("en");
  $("progress").innerHTML = progress.html;
  $("unlock").hidden = true;
  $("views").hidden = !model.private;
  $("views").firstElementChild.hidden = !model.queued;
  $("how-to-correct").hidden = model.learning;
}

function show(name) {
  view = document.body.dataset.view = name;
  for (const part of document.querySelectorAll("[data-in]")) part.hidden = part.dataset.in !== name;
  for (const button of $("views").children) button.ariaCurrent = button.dataset.shows === name;
  $("panel").hidden = !(name === "queue" || (name === "trial" && model.learning));
  if (!$("panel").hidden) drawPanel();
}

function drawPanel() {
  const { guess = null, label = null } = subject() ?? {};
  const open = model.learning && subject() !== null;
  choices.show(tagsIn(guess), tagsIn(label ?? (model.tags ? guess : null)), open);
  drawPrompt();
  $("confirm").disabled = !open || (!model.tags && guess === null);
  $("confirm").lastElementChild.textContent = model.tags ? "Save" : "Agree";
  $("skip").disabled = view !== "queue" || !queued || label !== null;
  $("undo").disabled = !steps.length;
  $("undo").firstElementChild.textContent = choices.byTyping() ? "←" : "U";
  $("skip").firstElementChild.textContent = choices.byTyping() ? "→" : "S";
}

function drawPrompt() {
  const ticking = model.tags && subject() !== null;
  let prompt = view === "trial" ? "Wrong? Teach it the right label" : "Choose the right label";
  if (ticking) prompt = `Ticked: ${named(choices.ticked().join("\n"))}`;
  $("prompt").textContent = model.learning ? prompt : "To label these, serve with --allow-learning";
  $("prompt").toggleAttribute("data-spare", model.learning && !model.tags && view === "queue");
}

function present(reply, fromList = false) {
  take(reply);
  [queued, opened] = [reply.document, fromList];
  $("document").innerHTML = queued?.html ?? "";
  $("finished").hidden = queued !== null;
  $("finished").firstElementChild.textContent = progress.skipped
    ? "Only the documents that you skipped are left."
    : "Every document is labelled.";
  $("finished").querySelector("[data-do=requeue]").hidden = !progress.skipped;
  const answered = queued !== null && queued.label !== null;
  const [sentence, remove, leave] = $("earlier").children;
  $("earlier").hidden = !answered && !opened;
  sentence.textContent = answered ? `Answered ${named(queued.label)}.` : "Not answered yet.";
  remove.hidden = !answered || !model.learning;
  leave.textContent = opened ? "Back to the list" : "Next";
  show("queue");
  speak($("document"));
}

function speak(card) {
  $("spoken").textContent = card.querySelector(".verdict")?.innerText ?? "";
}

// Runs `work` once at a time, and once more if it was asked for meanwhile: replies never come out of order.
function latest(work) {
  let running = null;
  let wanted = false;
  return () => {
    wanted = true;
    return (running ??= (async () => {
      try {
        while (wanted) {
          wanted = false;
          await work();
        }
      } finally {
        running = null;
      }
    })());
  };
}

const explain = latest(async () => {
  pasted = typed().trim() ? (await ask("explain", { text: typed() })).document : null;
  $("answer").innerHTML = pasted?.html ?? "";
  if (view === "trial") drawPanel();
  speak($("answer"));
});

async function addRows(start) {
  const reply = await ask("rows", { kind: listing.kind, words: $("search").value.toWellFormed(), start });
  take(reply);
  if (!start) $("rows").replaceChildren();
  $("rows").insertAdjacentHTML("beforeend", reply.rows);
  listing.more = reply.more;
  $("more").hidden = reply.more === null;
  $("downloads").hidden = listing.kind !== "answers" || !progress.answers;
  $("requeue").hidden = listing.kind !== "skipped" || !progress.skipped;
  for (const button of $("list").querySelector(".switch").children) button.ariaPressed = button.value === listing.kind;
}

const search = latest(() => addRows(0));

async function showList(kind) {
  listing.kind = kind;
  await search();
  show("list");
}

// Answering

async function change({ key, source, label: was }, label, guess = null) {
  try {
    return await save({ key, source, label }, () => ask("answer", { tab, key, label, was, guess }));
  } catch (refusal) {
    if (refusal.status === 409) present(await ask("open", { key }), opened);
    throw refusal;
  }
}

async function moveOn(reply) {
  if (!opened) return present(reply);
  const place = $("rows").parentElement.scrollTop;
  const shown = $("rows").children.length;
  await showList(listing.kind);
  while (listing.more !== null && listing.more < shown) await addRows(listing.more);
  $("rows").parentElement.scrollTop = place;
}

async function answer(label) {
  warn("");
  if (view === "trial") return teach(label);
  const { key, source, guess, label: was } = queued;
  const reply = await change(queued, label, opened ? null : guess); // only the queue's own choices are the hardest
  if (label !== was) steps.push({ key, source, label, was });
  await moveOn(reply);
}

async function teach(label) {
  $("text").focus();
  const text = typed();
  const { key, source, label: was } = (await ask("explain", { text })).document;
  try {
    take(await save({ key, source, label }, () => ask("teach", { text, label, was })));
    if (label !== was) steps.push({ key, source, label, was, pasted: true });
  } finally {
    await explain();
  }
}

const actions = {
  showQueue: async () => present(await ask("next", { tab })),
  showList({ value }) {
    if (view !== "list") $("search").value = "";
    return showList(value);
  },
  async showTrial() {
    show("trial");
    $("text").focus();
    await explain();
  },
  open: async ({ value }) => present(await ask("open", { key: value }), true),
  more: () => addRows(listing.more),
  leave: async () => moveOn(await ask("next", { tab })),
  remove: () => answer(null),
  choose: ({ value }) => answer(value),
  confirm: () => answer(model.tags ? choices.ticked().join("\n") : subject().guess),
  async skip() {
    const { key, source } = queued;
    const reply = await ask("skip", { tab, key, skipped: true });
    steps.push({ key, source, skipped: true });
    say(`Skipped ${isolated(source)}.`);
    await moveOn(reply);
  },
  async requeue() {
    present(await ask("requeue", { tab }));
    say("The skipped documents are back in the queue.");
  },
  async undo() {
    const step = steps.at(-1);
    try {
      if (step.skipped) {
        await ask("skip", { tab, key: step.key, skipped: false });
        say(`Back to ${isolated(step.source)}.`);
      } else {
        take(await change(step, step.was));
      }
    } catch (refusal) {
      if (refusal.status === 409) steps.pop(); // it is no longer this tab's to undo
      throw refusal;
    }
    steps.pop();
    if (step.pasted) await actions.showTrial();
    else present(await ask("open", { key: step.key }));
  },
  async download({ value: format }) {
    const href = URL.createObjectURL(await (await request("export", { format })).blob());
    Object.assign(document.createElement("a"), { href, download: `labels.${format}` }).click();
    URL.revokeObjectURL(href);
  },
};

function report(error) {
  if (!(error instanceof Refusal)) throw error;
  if (!error.told && error.status !== 401) warn(error.message);
}

// A press is dropped if it could land on a document that nobody has seen: while one loads, or as the second
// half of a double click.
async function press(button, { control = button?.value || button, double = false, deliberate = false } = {}) {
  if (!button || button.disabled || (button.dataset.do === "choose" && !model.learning)) return;
  if (button.dataset.do === "dismiss") return warn("");
  if (button.dataset.do === "choose" && model.tags) {
    choices.toggle(button.value);
    return drawPrompt();
  }
  const soon = control === lastPress.control && performance.now() - lastPress.finished < DOUBLE_PRESS;
  if (busy || double || (soon && !deliberate)) return;
  busy = document.body.ariaBusy = true;
  try {
    await actions[button.dataset.do](button);
  } catch (error) {
    report(error);
    if (view !== "list") $("undo").disabled = !steps.length;
  } finally {
    busy = document.body.ariaBusy = false;
    lastPress = { control, finished: performance.now() };
  }
}

document.addEventListener("click", ({ target, detail }) => {
  const button = target.closest("[data-do]");
  if (!button) return;
  if (detail) button.blur(); // so that Enter agrees with the next guess, and doesn't repeat this answer
  const deliberate = !["choose", "confirm", "skip"].includes(button.dataset.do);
  press(button, { double: detail === 2 && !["undo", "more"].includes(button.dataset.do), deliberate });
});

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.isComposing || event.ctrlKey || event.metaKey || event.altKey || $("panel").hidden) return;
  if (key === "Escape") return target === $("find") ? choices.clear() : target.blur();
  if (target === $("text") || (view === "trial" && target !== $("find"))) return;

  const move = (button) => () => press(button, { deliberate: true });
  const keys = {};
  if (!target.matches("button")) {
    const chosen = choices.found() ?? (choices.finding() ? null : $("confirm"));
    keys.Enter = () => press(chosen, { control: key, deliberate: choices.finding() });
  }
  if (!choices.finding()) Object.assign(keys, { ArrowLeft: move($("undo")), ArrowRight: move($("skip")) });
  if (target === $("find")) {
    Object.assign(keys, { ArrowUp: () => choices.step(-1), ArrowDown: () => choices.step(1) });
  } else if (!choices.byTyping()) {
    Object.assign(keys, { u: move($("undo")), U: move($("undo")), s: move($("skip")), S: move($("skip")) });
    // On some keyboards, such as the French, the digits' keys type something else without Shift.
    const digit = event.code.match(/^Digit(\d)$/)?.[1] ?? key;
    if (choices.withKey(digit)) keys[key] = () => press(choices.withKey(digit));
  } else if (/^\S$/u.test(key) || key === "Process" || key === "Dead") {
    $("find").focus();
  }
  const reading = $("document").querySelector(".reading");
  if (reading && !choices.finding() && !target.matches("button")) {
    const turn = (pages) => () => reading.scrollBy(0, pages * reading.clientHeight * 0.85);
    Object.assign(keys, { " ": turn(event.shiftKey ? -1 : 1), PageDown: turn(1), PageUp: turn(-1) });
  }
  if (!Object.hasOwn(keys, key)) return;
  event.preventDefault();
  if (!event.repeat) keys[key]();
});

$("text").addEventListener("input", () => explain().catch(report));
$("search").addEventListener("input", () => search().catch(report));

// The pasted text is shown as the model now sees it, and lost answers are counted as left again.
server.addEventListener("settled", ({ detail: lost }) => {
  if (view === "trial") explain().catch(report);
  for (const { key } of lost) steps.splice(0, Infinity, ...steps.filter((step) => step.key !== key));
  if (lost.length && !busy) ask("next", { tab }).then(view === "queue" && !queued ? present : take, report);
});

// Getting in

async function start() {
  const reply = await ask("next", { tab });
  take(reply);
  await (model.queued ? present(reply) : actions.showTrial());
}

server.addEventListener("locked", ({ detail: challenge }) => {
  const byToken = challenge.includes("token");
  [$("unlock").hidden, $("views").hidden] = [false, true];
  [$("need-token").hidden, $("need-link").hidden] = [!byToken, byToken];
  $("token-problem").textContent = sessionStorage.token ? "That is not the token." : "";
  sessionStorage.removeItem("token");
  show("locked");
  if (byToken) $("token").select();
});

$("unlock").addEventListener("submit", (event) => {
  event.preventDefault();
  const token = $("token").value.trim();
  if (!/^[!-~]+$/.test(token)) return void ($("token-problem").textContent = "That is not the token.");
  sessionStorage.token = token;
  $("token").blur();
  start().catch(report);
});

addEventListener("hashchange", () => start().catch(report));
start().catch(report);
