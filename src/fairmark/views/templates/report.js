"use strict";
const PAGE = 100;
const [table, search, filter, count, more] = ["table", "search", "filter", "count", "more"].map((id) =>
  document.getElementById(id),
);
const body = table.tBodies[0];
const headings = [...table.tHead.rows[0].cells];
const everyone = [...body.rows];
const groups = [...document.querySelectorAll("details")];
const stops = [...document.querySelectorAll("a, button, input, select, summary")]; // For the keyboard.
// A report that is written again may have other groups, or number them differently.
const layout = [groups.length, stops.length, filter.textContent].join();
const collator = new Intl.Collator(undefined, { numeric: true });
// Letters that Unicode does not split into a plain one and an accent.
const PLAIN = { ł: "l", ø: "o", đ: "d", ð: "d", ħ: "h", ı: "i", ß: "ss", æ: "ae", œ: "oe", þ: "th", ς: "σ" };
let rows = everyone;
let limit = PAGE;
let sort = null; // A column, and 1 or -1.

// Text less case, accents and apostrophes, with other punctuation as spaces.
function folded(text) {
  const bare = text.replace(/['`´‘’ʻʼ]/g, "").normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  return bare.replace(/[^a-z\d]/gu, (letter) => PLAIN[letter] ?? (/[\p{L}\p{N}]/u.test(letter) ? letter : " "));
}

function wordsOf(row) {
  const cells = [row.cells[0], row.querySelector(".name"), row.lastElementChild];
  return (row.words ??= folded(cells.map((cell) => cell?.textContent ?? "").join(" ")));
}

function draw(shown = limit) {
  const words = folded(search.value).split(" ").filter(Boolean);
  const matches = rows.filter(
    (row) =>
      (!filter.value || row.dataset.tags.split(" ").includes(filter.value)) &&
      words.every((word) => wordsOf(row).includes(word)),
  );
  body.textContent = "";
  for (const row of matches.slice(0, shown)) body.append(row);
  const terms = [filter.value && filter.selectedOptions[0].text, search.value.trim()].filter(Boolean);
  count.textContent = `${matches.length.toLocaleString()} of ${rows.length.toLocaleString()}`;
  count.dataset.terms = terms.length ? `: ${terms.join("; ")}` : ""; // Print shows no controls.
  more.hidden = matches.length <= shown;
}

function restart() {
  limit = PAGE;
  draw();
}

function order() {
  const [column, sign] = sort;
  table.querySelector("[aria-sort]")?.removeAttribute("aria-sort");
  headings[column].setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const compare = headings[column].classList.contains("n") ? (a, b) => a - b : collator.compare;
  const keyed = everyone.map((row) => [row.cells[column].textContent, row]);
  // No score is not a zero: it comes last either way.
  rows = keyed.sort(([a], [b]) => !a - !b || sign * compare(a, b)).map(([, row]) => row);
}

// Going back to a file loads it afresh, so the view is kept in its entry of the history.
function remember(event) {
  history.replaceState(
    {
      layout,
      sort,
      limit,
      search: search.value,
      filter: filter.value,
      open: groups.map((group) => group.open),
      focus: stops.indexOf(event.target.closest?.("a") ?? document.activeElement),
    },
    "",
  );
}

function restore(view) {
  ({ limit, search: search.value } = view);
  if (view.sort?.[0] < headings.length) sort = view.sort;
  if (sort) order();
  const isSame = view.layout === layout;
  if (isSame) {
    filter.value = view.filter;
    groups.forEach((group, index) => (group.open = view.open[index]));
  }
  draw();
  if (isSame) stops[view.focus]?.focus({ preventScroll: true });
}

headings.forEach((heading, column) =>
  heading.addEventListener("click", () => {
    sort = [column, sort?.[0] === column ? -sort[1] : 1];
    order();
    restart();
  }),
);
for (const link of document.querySelectorAll("a[data-tag]")) {
  link.addEventListener("click", () => {
    [filter.value, search.value] = [link.dataset.tag, ""];
    restart();
  });
}
for (const control of [search, filter]) control.addEventListener("input", restart);
more.addEventListener("click", () => {
  const first = limit;
  limit *= 5;
  draw();
  body.rows[first].querySelector("a").focus();
});
for (const kind of ["click", "change"]) addEventListener(kind, remember);

let closed = [];
addEventListener("beforeprint", () => {
  closed = groups.filter((group) => !group.open);
  for (const group of closed) group.open = true;
  draw(Infinity);
});
addEventListener("afterprint", () => {
  for (const group of closed) group.open = false;
  draw();
});

draw();
table.classList.add("ready");
if (history.state) restore(history.state);
