// What every page of the app has: the marker's name, and whether students' names are hidden.

export const $ = (selector, within = document) => within.querySelector(selector);

/** An element. Text among the children stays text. */
export function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter((child) => child || child === 0));
  return element;
}

export const isAnonymous = () => document.documentElement.classList.contains("anonymous");

export function toggleNames() {
  const isHidden = document.documentElement.classList.toggle("anonymous");
  localStorage.setItem("anonymous", isHidden ? "yes" : "no");
  document.dispatchEvent(new Event("names"));
}

/** Whether a key is meant for a field, a dialog or the browser, and not as a shortcut. */
export function isTyping(event) {
  const isChord = (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState("AltGraph");
  return isChord || Boolean($("dialog[open]") || event.target.closest("form, select"));
}

// Each tab keeps its own name, so that two people can mark in one browser.
let name = sessionStorage.getItem("marker") ?? localStorage.getItem("marker") ?? "";
export const marker = () => name;

export const named = new Promise((resolve) => {
  const dialog = $("#who");
  const field = $("input", dialog);
  const accept = () => {
    sessionStorage.setItem("marker", name);
    $("#marker").textContent = name;
    resolve();
  };
  const ask = () => {
    dialog.showModal();
    field.value = name;
    field.select();
  };
  $("form", dialog).addEventListener("submit", (event) => {
    event.preventDefault();
    name = field.value.trim();
    localStorage.setItem("marker", name);
    field.blur(); // At once, or the next key would still go to it.
    dialog.close();
    accept();
  });
  dialog.addEventListener("close", () => name || ask());
  $("#marker").addEventListener("click", ask);
  if (name) accept();
  else ask();
});

$("#names").addEventListener("click", toggleNames);
