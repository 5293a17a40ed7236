// The labels' buttons. They are made once for a model, so each keeps its place and its key.
import { today } from "./server.js";

const [panel, find, choices] = ["panel", "find", "choices"].map((id) => document.getElementById(id));

const plain = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().trim();
const wordsIn = (text) => plain(text).split(/[^\p{L}\p{N}]+/u).filter(Boolean);
const buttons = () => [...choices.children];

// With too many labels for a digit each, all that is typed goes to the box that finds them.
export const byTyping = () => !find.hidden;

let places = []; // A renamed label keeps its key, an added one comes last, and one that has gone leaves a gap.

export function make(labels) {
  const ownDigits = labels.every((label) => /^[0-9]$/.test(label));
  const ordered = labels.length > 2 ? labels.toSorted(new Intl.Collator([], { numeric: true }).compare) : labels;
  const kept = places.map(today).map((label, place, all) => (all.indexOf(label) === place ? label : null));
  places = kept.some((label) => labels.includes(label)) ? kept : [];
  places.push(...ordered.filter((label) => !places.includes(label)));
  find.hidden = ownDigits || places.length <= 9;
  find.placeholder = `Type to find one of ${labels.length} labels`;
  panel.dataset.size = labels.length <= 6 ? "few" : labels.length <= 24 ? "some" : "many";
  choices.replaceChildren(
    ...places.flatMap((label, place) => {
      if (!labels.includes(label)) return [];
      const button = Object.assign(document.createElement("button"), { value: label });
      button.dataset.do = "choose";
      if (find.hidden) {
        button.ariaKeyShortcuts = ownDigits ? label : place + 1;
        button.append(Object.assign(document.createElement("kbd"), { textContent: button.ariaKeyShortcuts }), " ");
      }
      button.append(Object.assign(document.createElement("bdi"), { textContent: label }));
      return button;
    }),
  );
}

// Marks the model's guess, and ticks the labels that the document has.
export function show(guessed, ticked, enabled) {
  for (const button of buttons()) {
    button.classList.toggle("guess", guessed.includes(button.value));
    button.ariaPressed = ticked.includes(button.value);
    button.disabled = !enabled;
  }
  find.disabled = !enabled;
}

export function toggle(label) {
  const button = buttons().find(({ value }) => value === label);
  button.ariaPressed = button.ariaPressed !== "true";
  clear();
}

export const ticked = () => buttons().filter((button) => button.ariaPressed === "true").map(({ value }) => value);
export const withKey = (key) => buttons().find((button) => button.ariaKeyShortcuts === key);
export const found = () => choices.querySelector(".found");
export const finding = () => find.value.trim() !== "";

export function clear() {
  if (found()?.matches(":focus")) find.focus(); // or the next Enter would choose that label again
  find.value = "";
  filter();
}

// Moves the mark to the next or the previous match.
export function step(by) {
  const matches = buttons().filter((button) => !button.hidden);
  mark(matches.at((matches.indexOf(found()) + by) % matches.length));
}

// Enter presses the label that has the focus, so the mark and the focus move together.
function mark(button) {
  found()?.classList.remove("found");
  button?.classList.add("found");
  if (choices.contains(document.activeElement)) button?.focus();
  button?.scrollIntoView({ block: "nearest" });
}

// How well a label fits what was typed, the best first, or -1. A space stands for any sign between words.
function fit(label, typed) {
  const [name, words, wanted] = [plain(label), wordsIn(label), wordsIn(typed)];
  const all = (test) => wanted.length > 0 && wanted.every(test);
  return [
    name === plain(typed),
    all((word, place) => word === words[place]) && words.length === wanted.length,
    name.startsWith(plain(typed)),
    all((start) => words.some((word) => word.startsWith(start))),
    name.includes(plain(typed)) || all((part) => words.join("").includes(part)),
  ].indexOf(true);
}

function filter() {
  const fits = new Map(buttons().map((button) => [button, fit(button.value, find.value)]));
  for (const [button, rank] of fits) button.hidden = rank < 0;
  const matches = buttons().filter((button) => !button.hidden);
  mark(finding() ? matches.sort((one, other) => fits.get(one) - fits.get(other))[0] : null);
}

find.addEventListener("input", filter);
choices.addEventListener("focusin", ({ target }) => finding() && target.matches("button") && mark(target));
