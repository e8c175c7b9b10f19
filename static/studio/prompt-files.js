// The owner's page of pictures and spoken prompts: records or uploads one file, and shows its row as it then is.

import { explain, openMicrophone, toWav } from "./microphone.js";
import { $ } from "./page.js";

const LONGEST = 300; // seconds
let recording;

function report(slot, text) {
  slot.querySelector("[role=status]").textContent = text;
}

/** Send a file, or with none remove the slot's own. */
async function send(slot, file) {
  const { address, csrf } = $("prompt-files").dataset;
  const body = new FormData();
  body.set("slot", slot.dataset.slot);
  body.set("source", slot.dataset.source);
  if (file) body.set("file", file, file.name ?? "recording.wav");
  else body.set("remove", "yes");
  report(slot, "Saving…");
  const answer = await fetch(address, { method: "POST", body, headers: { "X-CSRFToken": csrf } })
    .then((response) => response.json())
    .catch(() => ({ error: "The server gave no answer, so nothing was saved." }));
  if (answer.error) return report(slot, answer.error);
  const { parentElement } = slot;
  slot.outerHTML = answer.html;
  parentElement.querySelector("button, input").focus();
}

function finish(problem) {
  const { slot, button, microphone, chunks, rate } = recording;
  recording = undefined;
  microphone?.close();
  button.querySelector("span").textContent = "Record";
  button.classList.remove("primary");
  if (problem || !chunks.length) return report(slot, problem ?? "");
  const samples = new Float32Array(chunks.length * chunks[0].length);
  chunks.forEach((chunk, i) => samples.set(chunk, i * chunk.length));
  send(slot, new Blob([toWav(samples, rate)]));
}

async function record(slot, button) {
  const own = (recording = { slot, button, chunks: [] });
  const hear = (chunk, rate) => {
    if (recording !== own) return;
    if (!own.chunks.length) report(slot, "Speak now.");
    own.rate = rate;
    if (own.chunks.push(chunk) * chunk.length > LONGEST * rate) finish();
  };
  button.querySelector("span").textContent = "Stop";
  button.classList.add("primary");
  try {
    own.microphone = await openMicrophone(null, hear, finish);
    if (recording !== own) own.microphone.close();
  } catch (error) {
    if (recording === own) finish(isSecureContext ? explain(error) : "Recording needs an https address.");
  }
}

$("prompt-files").addEventListener("click", ({ target }) => {
  const slot = target.closest("[data-slot]");
  const button = target.closest("[data-record]");
  if (target.closest("[data-remove]")) send(slot, null);
  if (!button) return;
  const stopping = recording?.button === button;
  if (recording) finish();
  if (!stopping) record(slot, button);
});
$("prompt-files").addEventListener("change", ({ target }) => {
  if (target.files?.length) send(target.closest("[data-slot]"), target.files[0]);
});
