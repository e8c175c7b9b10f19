// Trying a recogniser by microphone: each take goes to the server, which answers at the page's threshold and keeps nothing.

import { Booth } from "../studio/booth.js";
import { toWav } from "../studio/microphone.js";
import { $, element, fill, say } from "../studio/page.js";

const LONGEST_STRING = 12; // words
const { recognise, csrf, manner } = $("studio").dataset;
const cue = manner === "string" ? "Say some of your words in a row" : "Say one of your words";
let latest;

function show(heard) {
  const text = heard.filter(({ sure }) => sure).map(({ text }) => text).join(" ");
  const className = !text ? "long muted" : text.length > 12 ? "long" : "";
  fill($("prompt"), element("span", { textContent: text || "Not sure", className }));
  $("cue").textContent = text ? "That sounded like" : cue;
  const scored = heard.filter(({ text, score }) => text && score !== null);
  say("hint", scored.map(({ text, score }) => `“${text}” scored ${score.toFixed(2)}.`).join(" "));
}

const booth = new Booth({
  onReady() {
    $("cue").textContent = cue;
    booth.detector.listen({ words: manner === "string" ? LONGEST_STRING : 1, fewest: 1 });
  },
  async onTake({ samples }) {
    const body = (latest = toWav(samples, booth.detector.rate));
    const headers = { "X-CSRFToken": csrf, "Content-Type": "audio/wav" };
    const answer = await fetch(`${recognise}?threshold=${$("figures").dataset.threshold}`, { method: "POST", body, headers })
      .then((response) => response.json())
      .catch(() => ({ error: "That did not work. Please try again in a moment." }));
    if (body !== latest) return;
    if (answer.error) say("hint", answer.error, "warning");
    else show(answer.heard);
  },
});
$("stop").addEventListener("click", () => booth.interrupt("The microphone is off."));
