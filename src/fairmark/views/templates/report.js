"use strict";
const PAGE = 100;
const [table, search, filter, count, more] = ["table", "search", "filter", "count", "more"].map((id) =>
  document.getElementById(id),
);
const body = table.tBodies[0];
const rows = [...body.rows];
const collator = new Intl.Collator(undefined, { numeric: true });
const folded = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
let limit = PAGE;

function draw() {
  const words = folded(search.value).split(/\s+/).filter(Boolean);
  const matches = rows.filter(
    (row) =>
      (!filter.value || row.dataset.tags.split(" ").includes(filter.value)) &&
      words.every((word) => (row.words ??= folded(`${row.cells[0].textContent} ${row.lastChild.textContent}`)).includes(word)),
  );
  body.textContent = "";
  for (const row of matches.slice(0, limit)) body.append(row);
  count.textContent = `${matches.length.toLocaleString()} of ${rows.length.toLocaleString()}`;
  more.hidden = matches.length <= limit;
}

function restart() {
  limit = PAGE;
  draw();
}

function sortBy(heading) {
  const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  table.querySelector("[aria-sort]")?.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const compare = heading.classList.contains("n") ? (a, b) => a - b : collator.compare;
  const keys = new Map(rows.map((row) => [row, row.cells[heading.cellIndex].textContent]));
  rows.sort((one, other) => {
    const [a, b] = [keys.get(one), keys.get(other)];
    return !a - !b || sign * compare(a, b); // No score is not a zero: it comes last either way.
  });
  restart();
}

for (const heading of table.tHead.rows[0].cells) heading.addEventListener("click", () => sortBy(heading));
for (const link of document.querySelectorAll("a[data-tag]")) {
  link.addEventListener("click", () => {
    [filter.value, search.value] = [link.dataset.tag, ""];
    restart();
  });
}
for (const control of [search, filter]) control.addEventListener("input", restart);
more.addEventListener("click", () => {
  limit *= 5;
  draw();
});
addEventListener("pageshow", draw); // Going back restores the search and the filter.
draw();
table.classList.add("ready");
