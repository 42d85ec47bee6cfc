// The panel's three forms, and the list for finding a student.
import { $, isAnonymous, make } from "./common.js";
import { label, scoreOf } from "./queue.js";

const MAX_LISTED = 100;
const MAX_SUGGESTIONS = 6;
const fold = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

function matches(text, query) {
  const folded = fold(text);
  return fold(query).split(/[\s,]+/).every((word) => folded.includes(word));
}

export function closeForms() {
  for (const form of document.querySelectorAll(".panel form")) form.hidden = true;
}

/** Open a form with these values. `save` gets what was typed. */
export function openForm(form, values, save) {
  closeForms();
  form.hidden = false;
  for (const [name, value] of Object.entries(values)) if (form.elements[name]) form.elements[name].value = value;
  form.onsubmit = (event) => {
    event.preventDefault();
    save(Object.fromEntries(new FormData(form)));
  };
  form.scrollIntoView({ block: "nearest" });
  form.elements[0].focus();
  if (form.elements[0].tagName === "INPUT") form.elements[0].select();
}

/** Refuse a slip at once. The server has the last word. */
export function limitPoints(field, least, most, words = []) {
  field.oninput = () => {
    const text = field.value.trim().toLowerCase();
    const points = Number(text.replace(",", ".").replace("\u2212", "-"));
    const isFine = words.includes(text) || (text !== "" && points >= least && points <= most);
    field.setCustomValidity(isFine ? "" : `Give a number from ${least} to ${most}.`);
  };
  field.setCustomValidity("");
}

/** Texts, the commonest first. */
export function byUse(texts) {
  const counts = new Map();
  for (const text of texts) if (text) counts.set(text, (counts.get(text) ?? 0) + 1);
  return [...counts].sort((one, other) => other[1] - one[1]);
}

/** Offer earlier comments under the field, narrowed by what is typed. */
export function suggest(form, earlier) {
  const field = form.elements.text;
  let chosen = -1;
  let shown = [];
  const use = (text) => {
    field.value = text;
    form.requestSubmit();
  };
  const draw = () => {
    shown = earlier.filter(([text]) => matches(text, field.value)).slice(0, MAX_SUGGESTIONS);
    const items = shown.map(([text, count], index) => {
      const className = index === chosen ? "chosen" : "";
      const button = make("button", { type: "button", className, onclick: () => use(text) }, make("span", {}, text), make("small", {}, `\u00d7${count}`));
      return make("li", {}, button);
    });
    $("#suggestions").replaceChildren(...items);
  };
  field.oninput = () => {
    chosen = -1;
    draw();
  };
  field.onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step && shown.length) {
      chosen = Math.max(-1, Math.min(shown.length - 1, chosen + step));
      draw();
    } else if (event.key === "Enter" && !event.shiftKey && !event.isComposing) {
      use(shown[chosen]?.[0] ?? field.value);
    } else return;
    event.preventDefault();
  };
  draw();
}

const STATES = { unmarked: "unmarked", open: "failed", new_work: "new work", disputed: "in dispute", held: "held" };

export function findStudent(title, rows, go) {
  const dialog = $("#find");
  const field = $("input", dialog);
  let chosen = 0;
  let shown = [];
  const choose = (row) => {
    dialog.close();
    if (row) go(row);
  };
  const status = (row) => STATES[row.state] ?? scoreOf(row) ?? row.why;
  const draw = () => {
    const found = rows.filter((row) => matches(`${label(row)} ${isAnonymous() ? "" : row.id} ${status(row)}`, field.value));
    shown = found.slice(0, MAX_LISTED);
    const items = shown.map((row, index) => {
      const id = !isAnonymous() && row.name && make("small", {}, ` ${row.id}`);
      const properties = { className: index === chosen ? "chosen" : "", onclick: () => choose(row) };
      return make("li", {}, make("button", properties, make("span", {}, make("bdi", {}, label(row)), id), make("small", {}, status(row))));
    });
    const rest = found.length - shown.length;
    $("ul", dialog).replaceChildren(...items, make("li", { className: "soft" }, rest ? `${rest} more. Type to narrow the list.` : found.length ? "" : "Nobody."));
    $(".chosen", dialog)?.scrollIntoView({ block: "nearest" });
  };
  field.oninput = () => {
    chosen = 0;
    draw();
  };
  field.onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) {
      chosen = Math.max(0, Math.min(shown.length - 1, chosen + step));
      draw();
    } else if (event.key === "Enter") choose(shown[chosen]);
    else if (event.key === "Escape") choose(null);
    else return;
    event.preventDefault();
    event.stopPropagation();
  };
  $("h2", dialog).textContent = title;
  field.value = "";
  dialog.showModal();
  draw();
}
