// The recording page: joins the script, the prompter, the booth and the outbox to the buttons.

import { audioContext, load, stop } from "../js/player.js";
import { Booth } from "./booth.js";
import { opened, outbox, refused, speaker, waiting } from "./contributor.js";
import { bindKeys } from "./keys.js";
import { toWav } from "./microphone.js";
import { NEW_TERMS } from "./outbox.js";
import { $, fetchWithin, say, sleep } from "./page.js";
import { Prompter } from "./prompter.js";
import { Script } from "./script.js";
import { gettext, ngettext } from "./text.js";

const AGAIN = {
  clipped: gettext("That was too loud for the microphone. Move back a little and say it again."),
  silent: gettext("That was too faint to hear. Come closer and say it again."),
  noisy: gettext("The room was almost as loud as your voice. Come closer and say it again."),
  "cut-off": gettext("Part of that was cut off. Please say it again."),
};
const UNREACHABLE = gettext("The server cannot be reached. Trying again…");
const PLAN_TIMEOUT = 20_000; // ms
const RETRY = 2000;
const REPEATS = 2; // of a spoken prompt that gets no answer

const { planUrl, after } = $("studio").dataset;
const redoing = new URLSearchParams(location.search).has("redo");
const planAddress = planUrl + location.search;
const script = new Script();
const prompter = new Prompter(JSON.parse($("prompt-files").textContent), JSON.parse($("hint-files").textContent));
const saved = new Set();
let plan, booth, lastAudio;
/** This speaker's takes that no plan has counted yet. */
let uncounted = [];
let paused = false;
let replaying = false;
let repeats = 0;
/** What has been done to present the current prompt. Whatever waits for an earlier one finds it replaced. */
let turn = {};

const ready = () => Boolean(booth.detector) && $("stage").dataset.state !== "checking";
const isSpoken = (prompt) => $("spoken").checked && prompter.addresses(prompt, "speech").length > 0;
const hasSpokenHint = (name) => $("spoken").checked && name in prompter.hints;

/** Follow the server's plan. Resolves to whether it could be fetched. */
async function fetchPlan() {
  const response = await fetchWithin(PLAN_TIMEOUT, planAddress).catch(() => null);
  if ([403, NEW_TERMS].includes(response?.status)) location.reload();
  const fetched = response?.ok && (await response.json().catch(() => null));
  if (!fetched) return false;
  plan = fetched;
  for (const id of plan.stored) saved.add(id);
  uncounted = uncounted.filter((take) => !plan.stored.includes(take.id));
  script.follow(plan, uncounted);
  return true;
}

let catchingUp = false;

/** The speaker may have recorded on another device meanwhile, or the owner may have changed the study. */
async function catchUp() {
  if (redoing || catchingUp) return;
  catchingUp = true;
  await fetchPlan();
  catchingUp = false;
  const same = ["transcript", "text"].every((field) => script.current?.[field] === turn.prompt?.[field]);
  if (same) showCounts();
  else present();
}

function showCounts() {
  const left = script.prompts.length;
  $("progress").max = Math.max(script.total, 1);
  $("progress").value = script.done;
  $("count").textContent = gettext("%(done)s of %(total)s", { done: script.done, total: script.total });
  $("saved").textContent = gettext("%(saved)s saved, %(waiting)s waiting", { saved: saved.size, waiting: waiting().length });
  const held = refused().length || (waiting().length && outbox.delayed);
  $("saved").className = `badge ${held ? "warn" : saved.size ? "good" : ""}`;
  $("left").textContent = ngettext("%(count)s prompt to go", "%(count)s prompts to go", left);
  if (left) return;
  $("lobby").hidden = true;
  $("finished").hidden = false;
  if (!waiting().length) location.replace(after);
}

function showState(state, cue) {
  const manual = $("manual").checked;
  $("stage").dataset.state = state;
  $("stage").classList.toggle("manual", manual);
  $("cue").textContent = cue;
  $("pause").querySelector("span").textContent = paused ? gettext("Continue") : gettext("Pause");
  $("pause").classList.toggle("primary", paused);
  $("talk").hidden = !manual;
  $("talk").disabled = state !== "listening";
  $("talk").setAttribute("aria-pressed", "false");
  $("replay").disabled = !script.last;
  $("redo").disabled = !script.canRedo;
}

/** Show the current prompt, speak it after any hint if they have spoken versions, and listen for it. */
async function present(hint) {
  const prompt = script.current;
  const own = (turn = { prompt, heard: turn.prompt === prompt && turn.heard });
  if (!prompt) return booth.close();
  showCounts();
  if (!ready()) return;
  stop();
  booth.detector.rest();
  prompter.show(prompt);
  prompter.fetchAhead(script.prompts);
  const current = () => turn === own && ready();
  const spoken = isSpoken(prompt);
  $("again").hidden = !spoken;
  if (replaying) {
    replaying = false;
    showState("playing", gettext("Playing your last take"));
    const take = await load(new Blob([lastAudio]));
    if (current()) booth.play(take, () => current() && present());
  } else if (paused) {
    showState("paused", gettext("Paused"));
  } else if (spoken || hasSpokenHint(hint)) {
    showState("playing", gettext("Listen"));
    let speech;
    while (!(speech = await prompter.speech(prompt, hint)) && current()) {
      if (hasSpokenHint(hint)) return present(); // recording goes on without it
      say("hint", UNREACHABLE, "warning");
      await sleep(RETRY);
    }
    if (!current()) return;
    if ($("hint").textContent === UNREACHABLE) say("hint");
    own.heard = own.heard || spoken;
    booth.play(speech, () => current() && listen());
  } else if (booth.detector.deaf) {
    booth.afterSound(() => current() && listen());
  } else {
    listen();
  }
}

function listen() {
  const { text, transcript } = script.current;
  const words = text.split(/\s+/).length;
  booth.detector.listen({ words, fewest: transcript.split(" ").length, manual: $("manual").checked });
  showState("listening", words > 1 ? gettext("Say in one go") : gettext("Say"));
}

/** Only a few times, so that a microphone which was left alone still switches itself off. */
function repeat() {
  if ((isSpoken(script.current) || hasSpokenHint("nothing")) && repeats++ < REPEATS) present("nothing");
}

function keep({ samples, problem }) {
  repeats = 0;
  if (!script.accepts(problem)) {
    say("hint", AGAIN[problem], "warning");
    return present(problem);
  }
  const { label: device, capture } = booth.microphone;
  const promptedBy = ["text", prompter.pictured && "picture", turn.heard && "speech"].filter(Boolean);
  const fields = { ...script.fields(problem), sitting: plan.sitting, device, capture: JSON.stringify(capture) };
  fields.prompted_by = promptedBy.join(" ");
  lastAudio = toWav(samples, booth.detector.rate);
  const { id } = outbox.add({ ticket: plan.ticket, speaker, fields, audio: lastAudio });
  uncounted.push({ id, fields });
  script.advance(id);
  say("hint", problem ? gettext("Kept, and marked for checking.") : "");
  present();
}

const actions = {
  pause() {
    paused = !paused;
    if (!paused) catchUp();
  },
  skip: () => script.skip(),
  redo() {
    script.redo();
    paused = false;
  },
  replay: () => (replaying = true),
  again: () => (paused = false),
  manual() {},
  spoken() {},
};

async function main() {
  const earlier = (await opened).filter((take) => take.speaker === speaker);
  uncounted = earlier;
  while (!(await fetchPlan())) {
    say("trouble", UNREACHABLE, "warning");
    await sleep(RETRY);
  }
  say("trouble");
  for (const take of earlier) if (!outbox.takes.includes(take)) saved.add(take.id);
  prompter.fetchAhead(script.prompts);

  booth = new Booth({
    advice: gettext("You can also switch to push-to-talk."),
    onStart() {
      // Both need the tap: sound may start only after one, and the browser may ask before it keeps storage for good.
      if ($("spoken").checked) audioContext();
      navigator.storage?.persist?.().catch(console.info);
      catchUp();
    },
    onReady() {
      paused = false;
      repeats = 0;
      present();
    },
    onTake: keep,
    onSilence: repeat,
    onStop: showCounts,
  });
  bindKeys(booth, ready);
  for (const [id, action] of Object.entries(actions)) {
    $(id).addEventListener("click", ({ detail: byPointer }) => {
      if (!ready()) return;
      say("hint");
      repeats = 0;
      action();
      present();
      if (byPointer || $(id).disabled) $("stage").focus({ preventScroll: true }); // or Space would repeat it
    });
  }

  outbox.addEventListener("stored", ({ detail: { take, takes } }) => {
    if (take.speaker === speaker && takes > saved.add(take.id).size) catchUp();
  });
  outbox.addEventListener("change", () => {
    if (!refused().some((take) => take.refusal === NEW_TERMS)) return showCounts();
    if (booth.microphone) booth.interrupt(gettext("The microphone is off."));
    if (!waiting().length) location.reload();
  });
  document.addEventListener("visibilitychange", () => document.hidden || catchUp());
  showCounts();
}

main();
