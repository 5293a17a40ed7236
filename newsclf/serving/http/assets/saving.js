// Says what became of each answer. It says "Saved" only once the server has found it in the model's file.
import { ask, server, tagsIn } from "./server.js";

const [outcome, alert, problem] = ["outcome", "alert", "problem"].map((id) => document.getElementById(id));
const RETRY = 2000;

// A name in a right-to-left script must not reorder the sentence around it.
export const isolated = (name) => (/[^\0-\u058f]/.test(name) ? `\u2068${name}\u2069` : name);
export const named = (label) => tagsIn(label).map(isolated).join(", ") || "no tag";
const described = ({ source, label }) =>
  label === null ? `the removal of the answer for ${isolated(source)}` : `${isolated(source)} as ${named(label)}`;
const done = (answer) =>
  answer.label === null ? `Removed the answer for ${isolated(answer.source)}.` : `Saved ${described(answer)}.`;

const unsettled = new Map(); // by key: sent to the server, and not yet known to be in the file
let newest = null;
let polling = false;
let lastsUntil = null; // what makes the warning untrue: the server's "reply", the user's next "action", or a "save"

export function say(sentence) {
  newest = null;
  outcome.textContent = sentence;
}

export function warn(sentence, until = "action") {
  lastsUntil = until;
  problem.textContent = sentence;
  alert.hidden = !sentence;
}

export const complain = (refusal) => warn(refusal.message, refusal.status ? "action" : "reply");
const outdate = (event) => lastsUntil === event && warn("");

// What was said of the last action says nothing of the next. An answer that is still being saved stays on show.
export function clearMessages() {
  outdate("action");
  if (!unsettled.has(newest?.key)) say("");
}

function notSaved(answers, reason, until) {
  say("Not saved.");
  warn(`Not saved: ${answers.map(described).join("; ")}. ${reason}`, until);
}

// `send` hands the answer to the server, which logs it, and replies before it has learnt it.
export async function save(answer, send) {
  newest = answer;
  outcome.textContent = `Saving ${described(answer)}…`;
  unsettled.set(answer.key, answer);
  try {
    const reply = await send();
    answer.taken = true;
    poll();
    return reply;
  } catch (refusal) {
    unsettled.delete(answer.key);
    const elsewhere = refusal.label ? `has since been answered ${named(refusal.label)}` : "has since changed";
    notSaved([answer], "label" in refusal ? `It ${elsewhere} in another tab or program.` : refusal.message);
    refusal.told = true;
    throw refusal;
  }
}

async function poll() {
  if (polling) return;
  polling = true;
  for (let answers; (answers = [...unsettled.values()].filter((answer) => answer.taken)).length; ) {
    try {
      const labels = Object.fromEntries(answers.map(({ key, label }) => [key, label]));
      settle(answers, await ask("statuses", { labels }));
    } catch (refusal) {
      doubt(refusal.message);
      await new Promise((resolve) => setTimeout(resolve, RETRY));
    }
  }
  polling = false;
}

function settle(answers, statuses) {
  const settled = answers.filter((answer) => unsettled.get(answer.key) === answer && statuses[answer.key].state !== "saving");
  for (const answer of settled) {
    unsettled.delete(answer.key);
    if (answer === newest) outcome.textContent = `${done(answer)} ${statuses[answer.key].remark}`;
  }
  const lost = settled.filter(({ key }) => statuses[key].state === "not saved");
  if (lost.length) notSaved(lost, statuses[lost[0].key].remark, "save");
  else if (settled.length) outdate("save");
  if (settled.length) server.dispatchEvent(new CustomEvent("settled", { detail: lost }));
}

// This is taken back if the server answers after all. What it has taken is in its log, whatever became of it.
function doubt(reason) {
  const waiting = [...unsettled.values()].filter((answer) => !answer.taken);
  if (waiting.length) {
    outcome.textContent = "Not saved yet.";
    warn(`Not saved yet: ${waiting.map(described).join("; ")}. ${reason}`, "reply");
  } else if (alert.hidden) {
    if (newest?.taken && unsettled.has(newest.key)) outcome.textContent = `Kept ${described(newest)}.`;
    warn(unsettled.size ? `${reason} The answers that it took are safe.` : reason, "reply");
  }
}

server.addEventListener("slow", () => doubt("The server doesn't answer. Is newsclf serve suspended, or busy?"));
server.addEventListener("answered", () => outdate("reply"));
