// Live recognition: each take goes to the server, which matches it against the speaker's own and keeps nothing.

import { Booth } from "./booth.js";
import { toWav } from "./microphone.js";
import { $, say } from "./page.js";

const { recognise, csrf } = $("studio").dataset;
let latest;

function show({ word, candidates }) {
  const shown = Object.assign(document.createElement("span"), { textContent: word ?? "Not sure" });
  shown.className = word === null ? "long muted" : word.length > 12 ? "long" : "";
  $("prompt").replaceChildren(shown);
  $("cue").textContent = word === null ? "That matched none of your words clearly" : "That sounded like";
  const rows = candidates.map(({ text, cost }) => {
    const row = $("candidate").content.cloneNode(true);
    row.querySelector("th").textContent = text;
    row.querySelector("td").textContent = cost.toPrecision(3);
    return row;
  });
  $("candidates").tBodies[0].replaceChildren(...rows);
  $("candidates").hidden = !rows.length;
}

const booth = new Booth({
  onReady() {
    $("cue").textContent = "Say one of your words";
    booth.detector.listen();
  },
  async onTake({ samples }) {
    const body = (latest = toWav(samples, booth.detector.rate));
    const headers = { "X-CSRFToken": csrf, "Content-Type": "audio/wav" };
    const answer = await fetch(recognise, { method: "POST", body, headers })
      .then((response) => response.json())
      .catch(() => ({ error: "The server gave no answer. Try again, or reload the page." }));
    if (body !== latest) return;
    say("hint", answer.error, answer.error && "warning");
    if (!answer.error) show(answer);
  },
});
$("stop").addEventListener("click", () => booth.interrupt("The microphone is off."));
