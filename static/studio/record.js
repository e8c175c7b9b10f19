// The recording page: joins the script, the booth and the outbox to the buttons and keys.

import { play, stop } from "../js/player.js";
import { Booth } from "./booth.js";
import { opened, outbox, refused, speaker, waiting } from "./contributor.js";
import { toWav } from "./microphone.js";
import { $, counted, say } from "./page.js";
import { Script } from "./script.js";

const AGAIN = {
  clipped: "That was too loud for the microphone. Move back a little and say it again.",
  silent: "That was too faint to hear. Come closer and say it again.",
  noisy: "The room was almost as loud as your voice. Come closer and say it again.",
  "cut-off": "Part of that was cut off. Please say it again.",
};
const KEYS = { s: "skip", p: "replay", r: "redo", t: "manual" };
const TAP = 300; // ms; a shorter press of the talk button leaves it on until the next
const { planUrl, after } = $("studio").dataset;

async function fetchPlan() {
  for (;;) {
    const response = await fetch(planUrl + location.search).catch(() => null);
    if (response?.status === 403) location.reload();
    const plan = response?.ok && (await response.json().catch(() => null));
    say("trouble", plan ? "" : "The server cannot be reached. Trying again…", plan ? "" : "warning");
    if (plan) return plan;
    await new Promise((resolve) => setTimeout(resolve, 2000));
  }
}

const earlier = await opened;
const plan = await fetchPlan();
const saved = new Set(plan.stored);
const unsent = earlier.filter((take) => take.speaker === speaker && !saved.has(take.id));
const script = new Script(plan, unsent);
for (const take of unsent) if (!outbox.takes.includes(take)) saved.add(take.id);
let [paused, replaying, pressedAt, lastAudio] = [false, false, null, null];

const booth = new Booth({
  advice: "You can also switch to push-to-talk.",
  onReady() {
    paused = false;
    update();
  },
  onTake({ samples, problem }) {
    if (!script.accepts(problem)) {
      say("hint", AGAIN[problem], "warning");
      return update();
    }
    const { label: device, capture } = booth.microphone;
    const fields = { ...script.fields(problem), sitting: plan.sitting, device, capture: JSON.stringify(capture) };
    lastAudio = toWav(samples, booth.detector.rate);
    script.advance(outbox.add({ ticket: plan.ticket, speaker, fields, audio: lastAudio }).id);
    say("hint", problem ? `Kept, and marked as ${fields.flags}.` : "");
    update();
  },
  onStop: showCounts,
});

const ready = () => booth.detector && $("stage").dataset.state !== "checking";

function showCounts() {
  $("progress").max = Math.max(script.total, 1);
  $("progress").value = script.done;
  $("count").textContent = `${script.done} of ${script.total}`;
  $("saved").textContent = `${saved.size} saved, ${waiting().length} waiting`;
  if (refused().length) $("saved").append(`, ${refused().length} refused`);
  const held = refused().length || (waiting().length && outbox.delay);
  $("saved").className = `badge ${held ? "warn" : saved.size ? "good" : ""}`;
  $("sitting").textContent = plan.sitting;
  $("left").textContent = counted(script.prompts.length, "prompt");
  if (script.current) return;
  $("lobby").hidden = true;
  $("finished").hidden = false;
  if (!waiting().length) location.replace(after);
}

/** Show the current prompt, and listen for it unless something else is going on. */
function update() {
  if (!script.current) return booth.close();
  showCounts();
  if (!ready()) return;
  const { text, transcript } = script.current;
  const [manual, resting] = [$("manual").checked, paused || replaying];
  const words = text.split(/\s+/).length;
  if (resting) booth.detector.rest();
  else booth.detector.listen({ words, fewest: transcript.split(" ").length, manual });
  pressedAt = null;

  // A new element each time restarts the animation, which is the only cue: a beep would be recorded.
  const shown = Object.assign(document.createElement("span"), { textContent: text });
  shown.className = words > 1 || text.length > 12 ? "long" : "";
  $("prompt").replaceChildren(shown);
  // Not for strings, whose digits would run the wrong way under a right-to-left prompt.
  $("label").textContent = transcript !== text && /^\d+$/.test(transcript) ? transcript : "";
  $("stage").dataset.state = resting ? "paused" : "listening";
  $("cue").textContent = replaying ? "Playing your last take" : paused ? "Paused" : words > 1 ? "Say in one go" : "Say";
  $("pause").firstChild.textContent = paused ? "Resume " : "Pause ";
  $("pause").classList.toggle("primary", paused);
  $("talk").hidden = !manual;
  $("talk").disabled = resting;
  $("talk").ariaPressed = "false";
  $("replay").disabled = !script.last;
  $("redo").disabled = !script.canRedo;
}

const actions = {
  pause: () => (paused = !paused),
  skip: () => script.skip(),
  manual: () => {},
  redo() {
    script.redo();
    paused = false;
  },
  async replay() {
    if (replaying) return;
    replaying = true;
    await play(new Blob([lastAudio])).catch((error) => say("hint", `It cannot be played: ${error.message}`, "warning"));
    replaying = false;
    update();
  },
};
for (const [id, action] of Object.entries(actions)) {
  $(id).addEventListener("click", ({ detail: byPointer }) => {
    if (!ready()) return;
    stop();
    say("hint");
    action();
    update();
    if (byPointer || $(id).disabled) $("stage").focus({ preventScroll: true }); // or Space would repeat it
  });
}

function press({ timeStamp }) {
  if (!ready() || paused || replaying) return;
  if (pressedAt !== null) return booth.detector.release();
  pressedAt = timeStamp;
  $("talk").ariaPressed = "true";
  say("hint");
  booth.detector.press();
}

function release({ timeStamp }) {
  if (pressedAt !== null && timeStamp - pressedAt > TAP) booth.detector?.release();
}

$("talk").addEventListener("pointerdown", (event) => {
  event.currentTarget.setPointerCapture(event.pointerId);
  press(event);
});
$("talk").addEventListener("lostpointercapture", release);
$("talk").addEventListener("contextmenu", (event) => event.preventDefault());
$("talk").addEventListener("click", (event) => event.detail || press(event)); // Enter, or a screen reader

for (const type of ["keydown", "keyup"]) {
  document.addEventListener(type, (event) => {
    if (!ready() || event.ctrlKey || event.metaKey || event.altKey || event.target.matches("select")) return;
    const fresh = type === "keydown" && !event.repeat;
    // On a keyboard without Latin letters, the key in the same place serves.
    const letter = (/^[a-z]$/i.test(event.key) ? event.key : event.code.replace("Key", "")).toLowerCase();
    if (fresh && letter in KEYS) {
      $("stage").focus({ preventScroll: true });
      $(KEYS[letter]).click();
    }
    if (event.key !== " " || event.target.matches("button:not(#talk, #pause), input, summary")) return;
    event.preventDefault();
    if (!$("manual").checked || paused || event.target === $("pause")) return fresh && $("pause").click();
    if (fresh) press(event);
    if (type === "keyup") release(event);
  });
}

outbox.addEventListener("stored", ({ detail: take }) => take.speaker === speaker && saved.add(take.id));
outbox.addEventListener("change", showCounts);
showCounts();
