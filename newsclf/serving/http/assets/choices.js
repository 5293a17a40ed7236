// The labels' buttons. They are made once for a model, so each keeps its place and its key.
const [panel, find, choices] = ["panel", "find", "choices"].map((id) => document.getElementById(id));

const plain = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().trim();
const buttons = () => [...choices.children];

// With too many labels for a digit each, all that is typed goes to the box that finds them.
export const byTyping = () => !find.hidden;

export function make(labels) {
  const ownDigits = labels.every((label) => /^[0-9]$/.test(label));
  const ordered = labels.length > 2 ? labels.toSorted(new Intl.Collator([], { numeric: true }).compare) : labels;
  find.hidden = ownDigits || labels.length <= 9;
  find.placeholder = `Type to find one of ${labels.length} labels`;
  panel.dataset.size = labels.length <= 6 ? "few" : labels.length <= 24 ? "some" : "many";
  choices.replaceChildren(
    ...ordered.map((label, place) => {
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
  clear();
}

export function toggle(label) {
  const button = buttons().find(({ value }) => value === label);
  button.ariaPressed = button.ariaPressed !== "true";
  clear();
}

export const ticked = () => buttons().filter((button) => button.ariaPressed === "true").map(({ value }) => value);
export const withKey = (key) => buttons().find((button) => button.ariaKeyShortcuts === key);
export const found = () => choices.querySelector(".found");
export const finding = () => find.value !== "";

export function clear() {
  find.value = "";
  filter();
}

// Moves the mark to the next or the previous match.
export function step(by) {
  const matches = buttons().filter((button) => !button.hidden);
  const from = found() ? matches.indexOf(found()) : Math.min(0, -by);
  mark(matches.at((from + by) % matches.length));
}

function mark(button) {
  found()?.classList.remove("found");
  button?.classList.add("found");
  button?.scrollIntoView({ block: "nearest" });
}

// The whole name beats its start, which beats a word's start, which beats any other part.
function filter() {
  const typed = plain(find.value);
  const fit = ({ value }) => {
    const name = plain(value);
    const words = name.split(/[^\p{L}\p{N}]+/u);
    return [name === typed, name.startsWith(typed), words.some((word) => word.startsWith(typed)), true].indexOf(true);
  };
  for (const button of buttons()) button.hidden = !plain(button.value).includes(typed);
  mark(typed ? buttons().filter((button) => !button.hidden).sort((one, other) => fit(one) - fit(other))[0] : null);
}

find.addEventListener("input", filter);
