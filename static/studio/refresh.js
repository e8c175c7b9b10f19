// Keeps asking for each part of a page that names its address in `data-refresh`, until an answer no longer does.
// A link with `data-follow` is followed by itself after a moment, and a reading with `data-at-once` is played.

import { audioContext } from "../js/player.js";
import { outbox, speaker } from "./contributor.js";
import { $, fetchWithin, sleep } from "./page.js";

const INTERVAL = 1000; // ms
const TIMEOUT = 30_000;
const TIME_TO_READ = 3000;

async function refresh(id, address = $(id).dataset.refresh) {
  while (address) {
    const response = await fetchWithin(TIMEOUT, address).catch(() => null);
    if (response?.status === 403) return location.reload();
    const html = response?.ok && !response.redirected && (await response.text().catch(() => ""));
    if (html) {
      $(id).outerHTML = html;
      address = $(id).dataset.refresh;
    }
    if (address) await sleep(INTERVAL);
  }
  // Where the browser allows no sound before a tap, the button waits for one.
  const reading = $(id).querySelector("[data-at-once]");
  if (reading && (await Promise.race([audioContext().resume().then(() => true), sleep(INTERVAL)]))) reading.click();
  const onward = $(id).querySelector("[data-follow]");
  if (onward) setTimeout(() => location.assign(onward.href), TIME_TO_READ);
}

for (const { id } of document.querySelectorAll("#standing, #scores")) refresh(id);

// Takes that were still waiting in this browser change how far the contributor is.
outbox.addEventListener("stored", ({ detail: { take } }) => {
  const idle = take.speaker === speaker && $("standing") && !$("standing").dataset.refresh;
  if (idle) refresh("standing", $("standing").dataset.address);
});
