// Walks along a warping path, and plays a recording between its endpoints.
import { play } from "../js/player.js";

function move([i, j], previous, states) {
  if (!previous) return "The path starts here.";
  const [across, up] = [i - previous[0], j - previous[1]];
  if (states) return up ? "The path has moved on to a new state." : "The path stays in the same state.";
  if (across && up) return "A diagonal step: both move on.";
  return across
    ? "A step to the right: the test is slower here, so the template's frame is used again."
    : "A step up: the template is slower here, so the test's frame is used again.";
}

function show(card, { width, height, steps, states }, index) {
  const [i, j, local, total] = steps[index];
  const [x, y] = [(100 * (i + 0.5)) / width, (100 * (j + 0.5)) / height];
  const shapes = { ".spot": `M${x} ${100 - y}h0`, ".cross": `M0 ${100 - y}H${x}V100`, ".rung": `M${x} 0L${y} 100` };
  for (const [selector, shape] of Object.entries(shapes)) {
    for (const element of card.querySelectorAll(selector)) element.setAttribute("d", shape);
  }
  const partner = states ? `in ${states[j]}` : `against template frame ${j + 1}`;
  const sum = total === null ? "" : `, making ${total} so far`;
  card.querySelector("input").value = index;
  card.querySelector("output").textContent =
    `${move(steps[index], steps[index - 1], states)} Test frame ${i + 1} ${partner} costs ${local}${sum}.`;
}

function wire(card) {
  const match = JSON.parse(card.dataset.match);
  if (!match.steps.length) return;
  card.addEventListener("input", ({ target }) => show(card, match, target.valueAsNumber));
  for (const cells of card.querySelectorAll(".why-cells")) {
    cells.addEventListener("pointermove", ({ clientX, clientY }) => {
      const box = cells.getBoundingClientRect();
      const [x, y] = [(clientX - box.left) / box.width, (box.bottom - clientY) / box.height];
      const gaps = match.steps.map(([i, j]) => Math.hypot((i + 0.5) / match.width - x, (j + 0.5) / match.height - y));
      show(card, match, gaps.indexOf(Math.min(...gaps)));
    });
  }
  show(card, match, match.steps.length >> 1);
}

function report(id, text) {
  Object.assign(document.getElementById(id), { textContent: text, hidden: !text });
}

document.addEventListener("htmx:afterSwap", () => document.querySelectorAll("[data-match]").forEach(wire));
document.addEventListener("htmx:afterRequest", ({ detail: { successful, xhr } }) => {
  const causes = { 0: "the server cannot be reached", 404: "the run or the recording is gone", 429: "too many were asked for in a minute" };
  const cause = causes[xhr.status] ?? `the server answered ${xhr.status}`;
  report("working-problem", successful ? "" : `The pictures cannot be shown: ${cause}. Reload the page to try again.`);
});
document.addEventListener("click", async ({ target }) => {
  const { playPart, start, end } = target.dataset;
  if (!playPart) return;
  try {
    await play(playPart, { start: Number(start), end: Number(end) });
  } catch (error) {
    report("player-problem", `That recording cannot be played: ${error.message}.`);
  }
});
document.querySelectorAll("[data-match]").forEach(wire); // the pictures may have come before this module
