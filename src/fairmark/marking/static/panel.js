// Draws the student's line, the rubric and the mark. Its buttons name a command in `data-do`.
import { $, make } from "./common.js";
import { isToDo, label, number, plural, scoreOf, signed } from "./queue.js";
import { placeInWords } from "./reader.js";

function button(command, argument, properties, ...children) {
  const element = make("button", { type: "button", ...properties }, ...children);
  Object.assign(element.dataset, { do: command, argument });
  return element;
}
const key = (name) => make("kbd", {}, name);

/** Replace the children, and leave the keyboard where it was. */
function redraw(parent, children) {
  const { dataset } = parent.contains(document.activeElement) ? document.activeElement : {};
  parent.replaceChildren(...children.filter(Boolean));
  const same = (each) => each.dataset.do === dataset.do && each.dataset.argument === dataset.argument;
  if (dataset) ([...parent.querySelectorAll("button")].find(same) ?? $("#answer")).focus();
}

export function drawPanel(view) {
  const { queue, kind } = view;
  const row = queue.current;
  const counted = queue.order.filter((each) => each.state !== "none");
  const done = counted.filter((each) => !isToDo(each)).length;
  Object.assign($("#progress"), { max: counted.length || 1, value: done, hidden: kind === "whole" });
  $("#tally").textContent = kind === "whole" ? `${counted.length - done} to look at` : `${done} of ${counted.length}`;
  drawStudent(view, row);
  drawAnchor(view.reader);
  const score = scoreOf(row) ?? (row.automatic === null ? "\u2013" : number(row.automatic));
  $("#score").replaceChildren(make("b", {}, score), row.score === "excused" ? "" : ` / ${number(view.points)}`);
  $("#score").className = row.state;
  $("#state").textContent = [stateInWords(kind, row), queue.targets.length > 1 && `for ${queue.targets.length} students`].filter(Boolean).join(", ");
  $("#clear").hidden = row.score === null;
  redraw($("#ask"), [question(view, row)]);
  redraw($("#rubric"), view.rubric?.items.map((item, index) => rubricItem(item, index, row, queue.order)) ?? []);
  redraw($("#extras"), extras(view, row));
  redraw($("#comments"), row.comments.map(comment));
}

function drawStudent({ queue, kind, others }, row) {
  const { members, isSplit } = queue;
  const alike = kind === "automatic" ? "programs that fail alike" : row.group === "blank" ? "blank answers" : "identical answers";
  $("#student").replaceChildren(make("bdi", {}, label(row)));
  $("#group").hidden = members.length < 2;
  $("#members").textContent = `${isSplit ? "One of " : ""}${members.length} ${alike}`;
  $("#split").replaceChildren(isSplit ? "Mark them all " : "Mark only this one ", key("s"));
  const present = [...new Set([row, ...members].map((each) => others[each.id]).filter(Boolean))];
  Object.assign($("#others"), { hidden: !present.length, textContent: `Also open: ${present.join(", ")}` });
  $("#whole")?.setAttribute("href", `question?id=override#${row.key}`);
  $("#history").href = `history?student=${row.key}`;
  $("#page").href = `feedback?student=${row.key}`;
}

export function drawAnchor({ isAnchored, isScrolled }) {
  $("#anchor").hidden = !(isAnchored || isScrolled);
  $("#anchor").replaceChildren(isAnchored ? "Open answers at the top " : "Open every answer here ", key("t"));
}

function stateInWords(kind, row) {
  if (row.state === "none") return kind === "whole" ? row.why : `needs no mark: ${row.why}`;
  if (row.score === null) return kind === "manual" ? "unmarked" : "automatic";
  if (!row.is_in_app) return "from marks.csv";
  return row.automatic === null ? "" : `in place of ${number(row.automatic)}`;
}

function question({ reader, kind }, row) {
  const ask = (text, ...buttons) => make("div", { className: "notice" }, text, make("p", { className: "buttons" }, ...buttons));
  if (row.state === "disputed") {
    return ask(
      `marks.csv gives ${row.sheet}, and the app gives ${scoreOf(row)}. Which counts?`,
      button("settle", "app", {}, `${scoreOf(row)}, the app's `, key("y")),
      button("settle", "sheet", {}, `${row.sheet}, the sheet's `, key("m")),
    );
  }
  if (row.state === "new_work" && row.score === null) {
    return ask("New work arrived after these comments were made. Keep them, or remove them.", button("accept", "", {}, "Keep them ", key("y")));
  }
  if (row.state === "new_work") {
    const same = reader.isUnchanged ? " This answer is the same as it was." : "";
    return ask(`New work arrived after this mark was given.${same} Keep it, or change it.`, button("accept", "", {}, `Keep ${scoreOf(row)} `, key("y")));
  }
  const isHeld = row.state === "held" && kind === "whole";
  return isHeld && ask("This grade is held until a person looks.", button("accept", "", {}, "Let the score stand ", key("y")));
}

function rubricItem(item, index, row, rows) {
  const holders = rows.filter((each) => each.items.includes(item.id)).length;
  const worth = make("b", { className: item.points < 0 ? "less" : "more" }, signed(item.points));
  const properties = { className: "item", ariaPressed: String(row.items.includes(item.id)) };
  return make(
    "li",
    {},
    button("give", item.id, properties, key(index < 10 ? String((index + 1) % 10) : "\u00b7"), worth, make("span", { dir: "auto" }, item.text)),
    button("holders", item.id, { className: "quiet aside", title: `List the ${plural(holders, "student")} with this item` }, holders),
    button("editItem", item.id, { className: "quiet aside", ariaLabel: `Edit ${item.text}` }, "Edit"),
  );
}

function extras({ rubric, points, queue }, row) {
  const line = (...children) => make("p", { className: "soft" }, ...children);
  const canTurn = rubric?.items.some((item) => item.is_level) && !queue.order.some((each) => each.items.length);
  const start = rubric?.counts_down ? `Counts down from ${number(points)}. ` : "Counts up from 0. ";
  const isNearMiss = row.repaired !== null && row.repaired > row.automatic && row.score === null;
  return [
    row.adjustment !== 0 && line(`Adjusted by ${signed(row.adjustment)}.`),
    rubric && line(start, canTurn && button("turn", "", { className: "link" }, rubric.counts_down ? "Count up" : "Count down")),
    row.reason && make("p", { className: "reason", dir: "auto" }, make("b", {}, "Reason: "), row.reason),
    isNearMiss && line(button("repair", "", {}, `Give what the repair earns: ${number(row.repaired)} `, key("r"))),
  ];
}

function comment(each, index) {
  const place = placeInWords(each) || (each.quote && `was on \u201c${each.quote}\u201d`);
  const words = make("span", { dir: "auto" }, place && make("small", { className: "soft" }, `${place}: `), each.text);
  return make("li", {}, words, button("removeComment", index, { className: "quiet aside", ariaLabel: `Remove the comment ${each.text}` }, "\u00d7"));
}
