// The marking screen: what each key and button does.
import { $, isTyping, named, toggleNames } from "./common.js";
import { byUse, closeForms, findStudent, limitPoints, openForm, suggest } from "./forms.js";
import { Link } from "./link.js";
import { drawAnchor, drawPanel } from "./panel.js";
import { Queue, isToDo, label, plural } from "./queue.js";
import { Reader, placeInWords } from "./reader.js";

const PREPARED = 3;
const { question, kind } = $(".desk").dataset;
const queue = new Queue(kind);
const reader = new Reader(question, draw, (place) => commands.comment(place));
const view = { kind, queue, reader, rubric: null, points: 0, others: {} };
const link = new Link(question, { at: () => queue.current?.id ?? "", received, answered, changed });
let problem = "";
let leaving = null; // Where to go once everything is saved.

function draw() {
  if (!queue.current) return;
  drawPanel(view);
  reader.showComments(queue.current.comments);
}

const say = (text) => ($("#said").textContent = text);

function rest() {
  closeForms();
  reader.stopPicking();
  reader.focus();
}

const ALONE = "-alone";
const noteAddress = () => history.replaceState(null, "", `#${queue.current.key}${queue.isSplit ? ALONE : ""}`);

/** A student who was asked for by name comes `alone`, so that a regrade does not touch their group. */
function go(row, { staysInGroup = false, alone = false } = {}) {
  if (!row) return;
  if (staysInGroup) queue.current = row;
  else queue.go(row, alone);
  noteAddress();
  $(".controls").scrollTop = 0;
  say("");
  rest();
  draw();
  reader.show(row).then(() => {
    if (kind !== "whole") reader.prepare([...queue.toDo(view.others).slice(0, PREPARED), ...queue.ahead().slice(0, 1)]);
  });
  link.visitSoon();
}

function received(reply) {
  const { current } = queue;
  const work = current?.work;
  const isNews = reply.is_whole || reply.rows.length || JSON.stringify(reply.others) !== JSON.stringify(view.others);
  Object.assign(view, { rubric: reply.rubric, points: reply.points, others: reply.others });
  problem = reply.problem;
  queue.update(reply.rows, reply.is_whole);
  if (!queue.rows.has(current?.id)) goAsAsked();
  else if (current.work !== work) alarm("New work", "This student has handed in new work since you opened it.", [current]);
  else if (reply.is_whole || reply.rows.length) reader.refresh(current, kind === "whole");
  if (isNews) draw();
}

function goAsAsked() {
  const asked = queue.order.find((row) => location.hash.startsWith(`#${row.key}`));
  if (asked) go(asked, { alone: location.hash.endsWith(ALONE) });
  else go(queue.toDo(view.others)[0] ?? queue.ahead()[0] ?? queue.order[0]);
}

function answered(reply, { rows, retry }) {
  if (reply.refusal) return alarm(rows.length ? `Not saved for ${label(rows[0])}` : "Not saved", reply.refusal, rows, retry);
  if (reply.undone.length && link.isSaved) go(queue.rows.get(reply.undone[0]), { alone: reply.undone.length === 1 });
  if (reply.said) say(reply.said);
}

/** Stop the marker, who may be typing ahead, until they have read this. */
function alarm(title, text, rows, retry) {
  const dialog = $("#alarm");
  leaving = null;
  $("p", dialog).textContent = dialog.open ? `${$("p", dialog).textContent}\n\n${title}: ${text}` : text;
  if (dialog.open) return;
  $("h2", dialog).textContent = title;
  dialog.onclose = () => {
    if (queue.rows.has(rows[0]?.id)) go(rows[0], { alone: rows.length === 1 });
    retry?.();
  };
  dialog.showModal();
}

function changed() {
  const state = link.isSaved ? (link.failure ? "Offline" : "Saved") : link.failure ? "Not saved" : "Saving\u2026";
  if ($("#saved").textContent !== state) Object.assign($("#saved"), { textContent: state, className: link.failure ? "failed" : link.isSaved ? "saved" : "" });
  const text = link.failure || problem;
  if ($("#problem").textContent !== text) Object.assign($("#problem"), { textContent: text, hidden: !text });
  if (leaving && link.isSaved) location.assign(leaving);
}

function leave(address) {
  leaving = address;
  changed();
}

/** Send an edit for the students on the screen. `guess` gives what to show until the server has answered. */
function edit(body, guess = () => ({}), retry = null) {
  if (link.failure) return say("Nothing can be saved just now.");
  const { targets } = queue;
  link.send(body, targets, retry);
  for (const row of targets) queue.change(row, guess(row));
  say("");
  rest();
  draw();
  return true;
}

const scored = (score) => ({ score, is_in_app: score !== null, state: score !== null ? "marked" : kind === "manual" ? "unmarked" : "open" });

function withItem(row, item, isGiven) {
  const { items, counts_down } = view.rubric;
  const has = (each) => (each === item ? isGiven : row.items.includes(each.id) && !(isGiven && each.is_level && item.is_level));
  const given = items.filter(has);
  const total = given.reduce((sum, each) => sum + each.points, (counts_down ? view.points : 0) + row.adjustment);
  return { items: given.map((each) => each.id), ...scored(given.length ? Math.max(0, Math.min(view.points, total)) : null) };
}

const itemOf = (id) => view.rubric?.items.find((item) => item.id === id);
const holdersOf = (id) => queue.order.filter((row) => row.items.includes(id));

function editRubric(body, retry) {
  if (link.failure) return say("Nothing can be saved just now.");
  link.send(body, [], retry);
  rest();
}

function openItem(id, values) {
  const form = $("#item-form");
  const reach = `A change applies to the ${plural(holdersOf(id).length, "student")} with this item.`;
  $("#item-reach").textContent = itemOf(id) ? reach : view.rubric.counts_down ? "A deduction is below 0, such as -1." : "";
  Object.assign($("#remove-item"), { hidden: !itemOf(id) }).dataset.argument = id;
  limitPoints(form.elements.points, -view.points, view.points);
  openForm(form, values, (typed) => editRubric({ do: "SaveItem", id, ...typed }, () => openItem(id, typed)));
}

function openPoints(values) {
  const form = $("#points-form");
  limitPoints(form.elements.points, 0, view.points * (kind === "whole" ? 2 : 1), kind === "whole" ? ["ex", "excused"] : []);
  $("#reasons")?.replaceChildren(...byUse(queue.order.map((row) => row.reason)).map(([text]) => new Option(text)));
  openForm(form, values, (typed) => {
    const points = Number(typed.points.replace(",", "."));
    edit({ do: "SetPoints", ...typed }, () => scored(Number.isNaN(points) ? "excused" : points), () => openPoints(typed));
  });
}

function step(rows, by) {
  return rows.at((rows.indexOf(queue.current) + by) % rows.length);
}

const commands = {
  give(id) {
    const item = itemOf(id);
    if (!item) return;
    // On a mark for earlier work, the key for an item that it has says that the item is still deserved.
    const is_given = !queue.current.items.includes(id) || queue.current.state === "new_work";
    edit({ do: "Give", item: id, is_given }, (row) => withItem(row, item, is_given));
  },
  points: () => openPoints({ points: queue.current.score ?? queue.current.automatic ?? "", reason: queue.current.reason }),
  repair() {
    const { repaired } = queue.current;
    if (repaired !== null) openPoints({ points: repaired, reason: "One small slip: the rest of the code is right." });
  },
  clear: () => edit({ do: "Clear" }),
  accept() {
    const { state } = queue.current;
    if (state === "disputed") commands.settle("app");
    if (state === "new_work" || state === "held") edit({ do: state === "held" ? "Release" : "Keep" }, () => ({ state: "marked" }));
  },
  settle(use) {
    if (queue.current.state === "disputed") edit({ do: "Settle", use, sheet: queue.current.sheet }, () => ({ state: "marked" }));
  },
  comment(place, draft) {
    const form = $("#comment-form");
    place = place || {};
    $("#comment-place").textContent = place.file ? `Comment on ${placeInWords(place)}` : "Comment, for the student";
    // What was typed stays in the field until it is sent.
    openForm(form, draft ? { text: draft } : {}, ({ text }) => {
      const comment = { ...place, text: text.trim() };
      const guess = (row) => ({ comments: [...row.comments, comment], state: row.state === "open" ? "marked" : row.state });
      if (comment.text && edit({ do: "AddComment", comment }, guess, () => commands.comment(place, text))) form.reset();
    });
    suggest(form, byUse(queue.order.flatMap((row) => row.comments.map((each) => each.text))));
  },
  removeComment(index) {
    const { text, quote } = queue.current.comments[index];
    edit({ do: "RemoveComment", text, quote });
  },
  pick() {
    reader.focus();
    reader.pick(0);
    say(reader.isPicking ? "Pick with \u2191 and \u2193, then press Enter." : "There is no line here to comment on.");
  },
  addItem: () => view.rubric && openItem(crypto.randomUUID(), { points: "", text: "" }),
  editItem: (id) => openItem(id, itemOf(id)),
  removeItem: (id) => editRubric({ do: "RemoveItem", id }),
  turn: () => editRubric({ do: "TurnRubric" }),
  undo: () => editRubric({ do: "Undo" }),
  holders: (id) => findStudent(`Given \u201c${itemOf(id).text}\u201d`, holdersOf(id), (row) => go(row, { alone: true })),
  members: () => findStudent("In this group", queue.members, (row) => go(row, { staysInGroup: true })),
  member: (by) => queue.members.length > 1 && go(step(queue.members, by), { staysInGroup: true }),
  split() {
    queue.isSplit = !queue.isSplit;
    noteAddress();
    draw();
  },
  find: () => findStudent("Find a student", queue.order, (row) => go(row, { alone: true })),
  next: () => go(queue.ahead()[0]),
  previous: () => go(queue.ahead().at(-1)),
  nextUnmarked() {
    const [row] = queue.toDo(view.others);
    if (row) go(row);
    else say(isToDo(queue.current) ? "This is the last one left." : "All done here. Press q for the other questions.");
  },
  file(name) {
    const names = [...$("#files").options].map((option) => option.value);
    reader.show(queue.current, name ?? names[(names.indexOf(reader.file) + 1) % names.length]);
    rest();
  },
  anchor() {
    reader.toggleAnchor();
    drawAnchor(reader);
  },
  rubric: () => $("#rubric button")?.focus(),
  whole: () => $("#whole") && leave($("#whole").href),
  questions: () => leave("./"),
  names: toggleNames,
  help: () => $("#help").showModal(),
  close: () => $("dialog[open]").close(),
  cancel: rest,
};

const KEYS = {
  Enter: ["nextUnmarked"], n: ["nextUnmarked"], ArrowRight: ["next"], ArrowLeft: ["previous"], j: ["next"], k: ["previous"],
  p: ["points"], r: ["repair"], x: ["clear"], y: ["accept"], m: ["settle", "sheet"], c: ["comment"], l: ["pick"],
  a: ["addItem"], i: ["rubric"], u: ["undo"], s: ["split"], "]": ["member", 1], "[": ["member", -1], "/": ["find"],
  f: ["file"], t: ["anchor"], g: ["whole"], q: ["questions"], h: ["names"], "?": ["help"],
};
const PICKING_STEPS = { ArrowDown: 1, ArrowUp: -1, PageDown: 15, PageUp: -15 };

document.addEventListener("keydown", (event) => {
  if (!queue.current) return;
  if (event.key === "Escape" && !$("dialog[open]")) return rest();
  if (isTyping(event) || (event.key === "Enter" && event.target.closest("a, button, summary"))) return;
  // By its place, so that the top row needs no Shift on a French keyboard.
  const digit = /^\d$/.test(event.key) ? event.key : !(event.key in KEYS) && event.code.match(/^Digit(\d)$/)?.[1];
  const [command, argument] = digit ? ["give", view.rubric?.items[(Number(digit) + 9) % 10]?.id] : (KEYS[event.key] ?? []);
  if (reader.isPicking && event.key in PICKING_STEPS) reader.pick(PICKING_STEPS[event.key]);
  else if (reader.isPicking && ["Enter", "c"].includes(event.key)) commands.comment(reader.picked);
  else if (!command) return;
  else if (!event.repeat || ["next", "previous"].includes(command)) commands[command](argument);
  event.preventDefault();
});

document.addEventListener("click", (event) => {
  const { dataset, target, href } = event.target.closest("[data-do], [data-open], a:not([download])") ?? {};
  if (dataset?.open) commands.file(dataset.open);
  else if (dataset?.do && queue.current) commands[dataset.do](dataset.argument);
  else if (href && !target && !link.isSaved && !link.failure) {
    event.preventDefault();
    leave(href);
  }
  // After a click with the mouse, Enter goes on to the next answer and does not press that button again.
  if (event.detail && !$("dialog[open]") && document.activeElement.matches("button, body")) reader.focus();
});

document.addEventListener("names", () => {
  queue.sort();
  reader.listFiles();
  draw();
});
$("#files").addEventListener("change", (event) => commands.file(event.target.value));
$("#answer").addEventListener("scrollend", () => drawAnchor(reader));
addEventListener("hashchange", goAsAsked);
addEventListener("pageshow", () => (leaving = null));
addEventListener("beforeunload", (event) => link.isSaved || event.preventDefault());

await named;
link.run();
