// The class on one question: who comes in what order, and who is marked together.
import { isAnonymous } from "./common.js";

const DEFAULTS = { why: "", group: "", score: null, automatic: null, repaired: null, sheet: "", reason: "", adjustment: 0, is_in_app: false, items: [], comments: [] };
const TO_DO = new Set(["unmarked", "open", "new_work", "disputed", "held"]);
export const isToDo = (row) => TO_DO.has(row.state);

/** Equal for students whose answers and marks are the same. */
function pileOf(row) {
  if (!row.group || row.state === "none") return `alone ${row.id}`;
  const comments = row.comments.map((comment) => comment.text);
  return JSON.stringify([row.group, row.state, row.score, row.sheet, [...row.items].sort(), row.reason, comments]);
}

export class Queue {
  rows = new Map();
  order = [];
  current = null;
  isSplit = false;
  #company = new Set(); // Who was in the pile on arrival. Nobody joins it by getting the same mark.

  constructor(kind) {
    this.kind = kind;
  }

  update(rows, isWhole) {
    const ids = new Set(rows.map((row) => row.id));
    for (const id of isWhole ? [...this.rows.keys()] : []) if (!ids.has(id)) this.rows.delete(id);
    for (const row of rows) {
      if (!this.rows.has(row.id)) this.rows.set(row.id, {});
      this.change(this.rows.get(row.id), { ...DEFAULTS, ...row });
    }
    if (isWhole) this.sort();
  }

  change(row, values) {
    Object.assign(row, values);
    row.pile = pileOf(row);
  }

  /** Hidden names also hide the alphabet. The commonest ways to fail come first. */
  sort() {
    const rows = [...this.rows.values()];
    const shuffled = [...rows].sort((one, other) => (one.key < other.key ? -1 : 1));
    shuffled.forEach((row, index) => (row.number = index + 1));
    this.order = isAnonymous() ? shuffled : rows;
    if (this.kind === "automatic") {
      const sizes = new Map();
      for (const row of rows) sizes.set(row.group, (sizes.get(row.group) ?? 0) + 1);
      this.order.sort((one, other) => sizes.get(other.group) - sizes.get(one.group));
    }
  }

  go(row, alone) {
    this.current = row;
    this.isSplit = alone;
    this.#company = new Set(this.order.filter((other) => other.pile === row.pile));
  }

  get members() {
    return [...this.#company].filter((row) => row.pile === this.current.pile && this.rows.has(row.id));
  }

  /** Whom an edit is for, with the student on the screen first. */
  get targets() {
    return [this.current, ...(this.isSplit ? [] : this.members.filter((row) => row !== this.current))];
  }

  /** The first student of each pile, starting after the current one and going round. */
  ahead() {
    const stops = new Map();
    for (const row of this.order) {
      const isWorthAStop = row.state !== "none" || this.kind === "whole" || row === this.current;
      if (isWorthAStop && !stops.has(row.pile)) stops.set(row.pile, row);
    }
    const firsts = [...stops.values()];
    const here = firsts.indexOf(stops.get(this.current?.pile));
    return here < 0 ? firsts : [...firsts.slice(here + 1), ...firsts.slice(0, here)];
  }

  /** What is left to do. Whatever another marker has open comes last, with the rest of its pile. */
  toDo(others) {
    const taken = new Set(Object.keys(others).map((id) => this.rows.get(id)?.pile));
    const left = this.ahead().filter(isToDo);
    return [...left.filter((row) => !taken.has(row.pile)), ...left.filter((row) => taken.has(row.pile))];
  }
}

export const label = (row) => (isAnonymous() ? `Student ${row.number}` : row.name || row.id);
export const number = (points) => String(Number(points.toFixed(6))).replace("-", "\u2212");
export const signed = (points) => (points > 0 ? "+" : "") + number(points);
export const scoreOf = (row) => (typeof row.score === "number" ? number(row.score) : row.score);
export const plural = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
