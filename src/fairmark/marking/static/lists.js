// The list of questions, and the history.
import { $, isTyping, toggleNames } from "./common.js";

document.addEventListener("keydown", (event) => {
  if (isTyping(event)) return;
  if (event.key === "h") toggleNames();
  if (event.key === "Enter" && !event.target.closest("a, button, summary")) $("#first")?.click();
});
