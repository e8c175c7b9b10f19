// Live recognition: each take goes to the server, which matches it against the speaker's own and keeps nothing.

import { Booth } from "./booth.js";
import { toWav } from "./microphone.js";
import { $, element, fill, say } from "./page.js";
import { gettext } from "./text.js";

const { recognise, csrf } = $("studio").dataset;
let latest;

function show({ word, candidates }) {
  const className = word === null ? "long muted" : word.length > 12 ? "long" : "";
  fill($("prompt"), element("span", { textContent: word ?? gettext("Not sure"), className }));
  $("cue").textContent = word === null ? gettext("Say one of your words") : gettext("That sounded like");
  const rows = candidates.map(({ text, cost }) => {
    const row = $("candidate").content.cloneNode(true);
    row.querySelector("th").textContent = text;
    row.querySelector("td").textContent = cost.toPrecision(3);
    return row;
  });
  fill($("candidates").tBodies[0], ...rows);
  $("candidates").hidden = !rows.length;
}

const booth = new Booth({
  onReady() {
    $("cue").textContent = gettext("Say one of your words");
    booth.detector.listen();
  },
  async onTake({ samples }) {
    const body = (latest = toWav(samples, booth.detector.rate));
    const headers = { "X-CSRFToken": csrf, "Content-Type": "audio/wav" };
    const answer = await fetch(recognise, { method: "POST", body, headers })
      .then((response) => response.ok && response.json())
      .catch(() => null);
    if (body !== latest) return;
    if (!answer) return say("hint", gettext("That did not work. Please try again in a moment."), "warning");
    say("hint");
    show(answer);
  },
});
$("stop").addEventListener("click", () => booth.interrupt(gettext("The microphone is off.")));
