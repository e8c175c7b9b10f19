// Small things that the studio's pages share.

export const $ = (id) => document.getElementById(id);

export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

/** Put a message in a live region, or clear it. */
export function say(id, text = "", kind = "") {
  $(id).textContent = text;
  $(id).dataset.kind = kind;
}

document.addEventListener("click", async ({ target }) => {
  const button = target.closest("[data-copy]");
  if (!button) return;
  getSelection().selectAllChildren($(button.dataset.copy)); // to copy by hand where the clipboard is out of reach
  await navigator.clipboard?.writeText($(button.dataset.copy).textContent);
  button.textContent = navigator.clipboard ? "Copied" : "Selected";
});

const DOUBLE_TAP = 3000; // ms; a second tap on a slow network would make a second speaker
let lastSubmit = -Infinity;
document.addEventListener("submit", (event) => {
  const question = event.target.dataset.confirm;
  if (event.timeStamp - lastSubmit < DOUBLE_TAP || (question && !confirm(question))) event.preventDefault();
  else lastSubmit = event.timeStamp;
});
