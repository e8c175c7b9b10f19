// Small things that the studio's pages share.

import { gettext } from "./text.js";

export const $ = (id) => document.getElementById(id);

export const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

export const element = (tag, properties) => Object.assign(document.createElement(tag), properties);

/** Replace an element's children. */
export function fill(parent, ...children) {
  parent.textContent = "";
  parent.append(...children);
}

/** Put a message in a live region, or clear it. */
export function say(id, text = "", kind = "") {
  $(id).textContent = text;
  $(id).dataset.kind = kind;
}

/** Fetch, and give up after so many milliseconds: on a poor network a request may neither end nor fail. */
export function fetchWithin(milliseconds, address, options) {
  const timeout = new AbortController();
  setTimeout(() => timeout.abort(), milliseconds);
  return fetch(address, { ...options, signal: timeout.signal });
}

/** Call a function with `localStorage`. Some apps' built-in browsers have none, and then nothing happens. */
export function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

document.addEventListener("click", async ({ target }) => {
  const button = target.closest("[data-copy]");
  if (!button) return;
  const link = button.closest(".link").querySelector("code");
  getSelection().selectAllChildren(link);
  // Apps' built-in browsers refuse the clipboard, but still copy a selection.
  const written = await navigator.clipboard?.writeText(link.textContent).then(() => true, () => false);
  if (written || document.execCommand("copy")) button.querySelector("span").textContent = gettext("Copied");
});

document.addEventListener("submit", (event) => {
  const question = event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
}, true);
