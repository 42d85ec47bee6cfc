// Shows answers, fetches the next ones early, and pins comments to their lines.
import { $, isAnonymous, make } from "./common.js";

const KEPT = 12;
const GUTTER_PX = 48;
const PINNABLE = ".listing > span, .markdown > [data-line]:not(ul, ol), .markdown li[data-line], .markdown > pre > [data-line], .page";

/** Where a comment on this element goes. */
function placeOf(element) {
  const file = element.closest(".document").dataset.file;
  if (element.dataset.page) return { file, page: Number(element.dataset.page) };
  const lines = () => [...element.parentElement.querySelectorAll(":scope > span")];
  const line = Number(element.dataset.line) || lines().indexOf(element) + 1;
  return { file, cell: Number(element.closest(".block").dataset.cell), line };
}

const wordsOf = (element) => element.textContent.trim().slice(0, 60);

export function placeInWords({ page, cell, line }) {
  return page ? `page ${page}` : line ? `${cell ? `cell ${cell}, ` : ""}line ${line}` : "";
}

export class Reader {
  #kept = new Map();
  #pane = $("#answer");
  #wanted = "";
  #cursor = null;
  #anchor = null; // Where every answer opens: a page, or the text of a line or paragraph.
  file = "";

  constructor(question, onShown, onPin) {
    this.question = question;
    this.onShown = onShown;
    this.#pane.addEventListener("click", (event) => {
      const line = event.target.closest(PINNABLE);
      if (line && event.clientX - line.closest(".block, .page").getBoundingClientRect().left < GUTTER_PX) {
        this.#point(line);
        onPin(placeOf(line));
      }
    });
  }

  get isUnchanged() {
    return Boolean($("[data-unchanged]", this.#pane));
  }

  #address(row, file) {
    const version = [row.work, row.group, row.repaired, row.state === "new_work"].join(); // Tells a stale copy.
    return `answer?${new URLSearchParams({ question: this.question, student: row.id, file, version, page: this.#anchor?.page ?? 1 })}`;
  }

  #fetch(address) {
    const entry = this.#kept.get(address) ?? {};
    entry.loaded ??= fetch(address)
      .then(async (response) => {
        if (!response.ok) throw new Error(await response.text());
        entry.html = await response.text();
      })
      .catch((error) => {
        entry.problem = error.message;
        this.#kept.delete(address);
      });
    this.#kept.delete(address);
    this.#kept.set(address, entry);
    if (this.#kept.size > KEPT) this.#kept.delete(this.#kept.keys().next().value);
    return entry;
  }

  async prepare(rows) {
    const wanted = this.#wanted;
    for (const row of rows) if (wanted === this.#wanted) await this.#fetch(this.#address(row, "")).loaded;
  }

  /** Show the same answer again, if it may have changed. */
  refresh(row, isSure) {
    if (isSure) this.#kept.clear();
    if (!this.isPicking && (isSure || this.#address(row, this.file) !== this.#wanted)) this.show(row, this.file, true);
  }

  /** `isRefresh` leaves the answer and its scrolling as they are until the new copy has come. */
  async show(row, file = "", isRefresh = false) {
    const address = (this.#wanted = this.#address(row, file));
    const entry = this.#fetch(address);
    this.file = file;
    if (entry.html === undefined) {
      if (!isRefresh) this.#pane.replaceChildren(make("p", { className: "empty loading" }, "Loading\u2026"));
      delete this.#pane.dataset.student;
      await entry.loaded;
      if (address !== this.#wanted) return;
    }
    if (entry.problem) this.#pane.replaceChildren(make("p", { className: "notice" }, entry.problem));
    else this.#pane.innerHTML = entry.html; // The server has escaped all that the student wrote.
    this.#pane.dataset.student = row.key;
    if (!isRefresh) this.#scrollToAnchor();
    this.#cursor = null;
    this.listFiles();
    const suspect = $("[data-suspect]", this.#pane);
    if (suspect) {
      const [cell, line] = suspect.dataset.suspect.split(":").map(Number);
      this.#find({ file: suspect.dataset.file, cell, line })?.classList.add("marked");
    }
    this.onShown();
  }

  get isAnchored() {
    return Boolean(this.#anchor);
  }

  get isScrolled() {
    return this.#pane.scrollTop > 0;
  }

  /** In a long file, the question is usually at the same page, or under the same words, for everyone. */
  toggleAnchor() {
    const { top } = this.#pane.getBoundingClientRect();
    const isInView = (each) => each.getBoundingClientRect().bottom > top + (each.dataset.page ? GUTTER_PX : 0);
    const first = [...this.#pane.querySelectorAll(PINNABLE)].find((each) => isInView(each) && (each.dataset.page || wordsOf(each)));
    this.#anchor = this.#anchor || !first ? null : { page: first.dataset.page, words: wordsOf(first) };
  }

  #scrollToAnchor() {
    const { page, words } = this.#anchor ?? {};
    const lines = this.#anchor ? [...this.#pane.querySelectorAll(PINNABLE)] : [];
    this.#pane.scrollTop = 0;
    lines.find((each) => (page ? each.dataset.page === page : wordsOf(each) === words))?.scrollIntoView();
  }

  listFiles() {
    const files = [...($("template.files", this.#pane)?.content.children ?? [])];
    const options = files.map((each) => new Option(isAnonymous() ? each.dataset.alias : each.value, each.value));
    $("#files").replaceChildren(new Option("This question", ""), ...options);
    $("#files").value = this.file;
    $("#files").hidden = !options.length;
  }

  #find({ file, cell = 0, line = 0, page = 0 }) {
    const within = [...this.#pane.querySelectorAll(".document")].find((each) => each.dataset.file === file);
    if (!within || page) return within && $(`[data-page="${page}"]`, within);
    const blocks = line ? within.querySelectorAll(`.block[data-cell="${cell}"]`) : [];
    const lines = [...blocks].flatMap((block) => [...block.querySelectorAll(PINNABLE)]);
    if (!lines[0]?.dataset.line) return lines[line - 1];
    // A line of Markdown is in the last paragraph that starts no later.
    return lines.findLast((each) => (each.matches("span") ? Number(each.dataset.line) === line : each.dataset.line <= line));
  }

  showComments(comments) {
    for (const old of this.#pane.querySelectorAll(".pin")) old.remove();
    for (const comment of [...comments].reverse()) this.#find(comment)?.after(make("div", { className: "pin", dir: "auto" }, comment.text));
  }

  get isPicking() {
    return Boolean(this.#cursor);
  }

  /** Move the cursor by some lines. It starts at the line under suspicion, or else at the first in view. */
  pick(step) {
    const lines = [...this.#pane.querySelectorAll(PINNABLE)];
    const { top } = this.#pane.getBoundingClientRect();
    const first = () => $(".marked", this.#pane) ?? lines.find((line) => line.getBoundingClientRect().bottom > top + 8);
    const index = Math.max(0, Math.min(lines.length - 1, lines.indexOf(this.#cursor) + step));
    this.#point(this.#cursor ? lines[index] : first());
    this.#cursor?.scrollIntoView({ block: "nearest" });
  }

  get picked() {
    return placeOf(this.#cursor);
  }

  stopPicking() {
    this.#point(null);
  }

  #point(line) {
    this.#cursor?.classList.remove("cursor");
    this.#cursor = line;
    line?.classList.add("cursor");
  }

  focus() {
    this.#pane.focus({ preventScroll: true });
  }
}
