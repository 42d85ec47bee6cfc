// The line to the server. Edits go one at a time, in order; in between, it asks what others have changed.
import { marker } from "./common.js";

const POLL_MS = 1500;
const WINDOW = crypto.randomUUID();

export class Link {
  #waiting = [];
  #replies = [];
  #stamp = "";
  #version = 0;
  #shown = 0; // The version that the screen has.
  #wake = () => {};
  failure = "";

  /** `listener` has `at()`, `received(reply)`, `answered(reply, edit)` and `changed()`. */
  constructor(question, listener) {
    this.question = question;
    this.listener = listener;
  }

  get isSaved() {
    return !this.#waiting.length;
  }

  send(edit, rows = [], retry = null) {
    const students = Object.fromEntries(rows.map((row) => [row.id, row.work]));
    this.#waiting.push({ body: { edit, students, seen: this.#shown }, rows, retry });
    this.visitSoon();
    this.listener.changed();
  }

  visitSoon() {
    this.#wake();
  }

  async run() {
    for (;;) {
      const pause = new Promise((resolve) => {
        this.#wake = resolve;
        setTimeout(resolve, POLL_MS);
      });
      await this.#visit(this.#waiting[0]);
      if (this.failure || this.isSaved) await pause;
    }
  }

  async #visit(edit) {
    const place = { marker: marker(), window: WINDOW, question: this.question, at: this.listener.at() };
    const body = JSON.stringify({ ...place, stamp: this.#stamp, version: this.#version, ...edit?.body });
    let reply;
    try {
      const options = { method: "POST", body, referrerPolicy: "same-origin" };
      const response = await fetch("visit", { ...options, headers: { "Content-Type": "application/json" } });
      if (response.ok) reply = await response.json();
      this.failure = response.ok ? "" : await response.text();
      if (response.status === 400 && edit) { // To send it again would only hold up the rest.
        this.#waiting.shift();
        this.listener.answered({ refusal: this.failure }, edit);
        this.#stamp = "";
      }
    } catch {
      this.failure = "The app does not answer. If it has stopped, run `fairmark mark` again and open the new address.";
      if (edit?.body.edit.do === "Undo") this.#waiting.shift(); // It may have been done, and must not be done twice.
    }
    if (reply) {
      if (edit) this.#waiting.shift();
      ({ stamp: this.#stamp, version: this.#version } = reply);
      this.#replies.push(reply);
      if (this.isSaved) { // Until then, the screen is ahead of these replies.
        for (const each of this.#replies.splice(0)) this.listener.received(each);
        this.#shown = this.#version;
      }
      if (edit) this.listener.answered(reply, edit);
    }
    this.listener.changed();
  }
}
