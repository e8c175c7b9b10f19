// The workbench: one clip at a time, and one key for each decision.

import { audioContext, play, stop } from "../js/player.js";
import { Clips } from "./clips.js";
import { Picture } from "./picture.js";

const NUDGE = 0.01;
/** Arrow keys pressed within this time of each other are logged as one crop. */
const NUDGE_PAUSE_MS = 600;
const KEYS = {
  " ": "play", w: "whole", g: "good", o: "other", m: "match", n: "next", p: "previous",
  a: "accept", l: "relabel", r: "reject", u: "undo", x: "uncrop",
};

const element = (id) => document.getElementById(id);
const bench = element("bench");
const setup = JSON.parse(element("setup").textContent);
const { nonce, csrf } = bench.dataset;
const mayEdit = Boolean(csrf);
const boxes = { relabel: element("words"), reject: element("reason") };
const clips = new Clips(setup.base, csrf);
const onCrop = mayEdit ? (span) => run(() => saveCrop(span)) : undefined;
const picture = new Picture(element("picture"), { nonce, height: 88, shortest: setup.shortest, onCrop });
const goodPicture = new Picture(element("good-picture"), { nonce, height: 40 });

const undoable = [];
let index = 0;
let clip;
let sound;
let nudged;
let nudgeTimer;
let lastReason = "";
let tasks = Promise.resolve();
let pending = 0;
/** Rises with each failure, which cancels the keys typed ahead: they were meant for other clips. */
let failures = 0;

/** Commands run in the order given, however fast they are typed. */
function run(task) {
  const before = failures;
  pending += 1;
  bench.ariaBusy = "true";
  tasks = tasks.then(async () => {
    try {
      if (before === failures) await task();
    } catch (error) {
      failures += 1;
      say(error.message, "error");
    } finally {
      pending -= 1;
      bench.ariaBusy = String(pending > 0);
    }
  });
}

function say(text, kind = "success") {
  Object.assign(element("outcome"), { textContent: text, className: text && `notice ${kind}` });
}

const asRange = ([start, end]) => `${start.toFixed(2)}–${end.toFixed(2)} s`;

function showSpan(span) {
  element("span").textContent = asRange(span);
  picture.moveCrop(span);
}

function describe(latest) {
  clip = latest;
  for (const [part, html] of Object.entries(clip.parts)) element(part).innerHTML = html;
  element("automatic").textContent = asRange(clip.automatic);
  showSpan(clip.span);
}

async function open(place) {
  stop();
  index = place;
  clip = sound = undefined;
  const id = setup.ids[index];
  element("position").textContent = `${index + 1} of ${setup.ids.length}`;
  element("end").hidden = true;
  history.replaceState(null, "", `${setup.base}${id}/${location.search}`);
  try {
    describe(await clips.clip(id));
    sound = clip.audio && (await clips.sound(clip.audio));
  } catch (error) {
    if (!clip) for (const part of Object.keys(setup.first.parts)) element(part).replaceChildren();
    picture.show(null);
    goodPicture.show(null);
    throw error;
  }
  playSpan(clip.span);
  if (mayEdit) {
    boxes.relabel.value = clip.suggestion;
    boxes.reject.value = clip.reason || lastReason;
  }
  // Neither the comparison nor the next clip is worth interrupting this one for; they fail again when asked for.
  if (index + 1 < setup.ids.length) clips.preload(setup.ids[index + 1]).catch(() => {});
  const good = clip.goodAudio && clips.sound(clip.goodAudio).catch(() => null);
  await picture.show(sound?.blob, clip);
  await goodPicture.show((await good)?.blob);
}

function playSpan([start, end]) {
  if (!sound) return;
  play(sound.buffer, { start, end });
  picture.sweep(start, end, sound.buffer.duration);
}

async function compare(name) {
  const button = bench.querySelector(`[data-command="${name}"]`);
  if (button) play((await clips.sound(button.dataset.audio)).buffer);
}

async function advance() {
  if (index + 1 < setup.ids.length) return open(index + 1);
  element("end").hidden = false;
}

async function decide(fields) {
  if (!clip) throw new Error("This recording is not loaded. Go on to the next one.");
  const { id, version } = clip;
  try {
    const answer = await clips.post(`${setup.base}${id}/edit`, { ...fields, version, prompted: setup.prompted });
    if (answer.undo) undoable.push({ url: answer.undo, index });
    clips.remember(answer.clip);
    describe(answer.clip);
    say(answer.message);
  } catch (error) {
    showSpan(clip.span);
    if (error.status === 409) await reload(index);
    error.message = `Not saved. ${error.message}`;
    throw error;
  }
}

function reload(place) {
  clips.forget(setup.ids[place]);
  return open(place);
}

async function settle(fields) {
  await decide(fields);
  element("outcome").prepend(`Clip ${index + 1}: `);
  await advance();
}

async function saveCrop([start, end]) {
  await decide({ action: "crop", start, end });
  playSpan(clip.span);
}

function nudge(side, direction) {
  if (!sound) return;
  const [start, end] = (nudged ??= [...clip.span]);
  const [low, high] = side ? [start + setup.shortest, sound.buffer.duration] : [0, end - setup.shortest];
  nudged[side] = Math.max(low, Math.min(high, nudged[side] + direction * NUDGE));
  showSpan(nudged);
  clearTimeout(nudgeTimer);
  nudgeTimer = setTimeout(() => run(saveNudges), NUDGE_PAUSE_MS);
}

async function saveNudges() {
  const span = nudged;
  nudged = undefined;
  if (span) await saveCrop(span);
}

/** What a box holds. An empty one takes the focus, so that it can be filled. */
function filled(box) {
  if (!box.value.trim()) box.focus();
  return box.value.trim();
}

const looking = {
  play: () => clip && playSpan(clip.span),
  whole: () => sound && playSpan([0, sound.buffer.duration]),
  good: () => compare("good"),
  other: () => compare("other"),
  match: () => compare("match"),
  next: () => (say(""), advance()),
  previous: () => (say(""), index > 0 && open(index - 1)),
};

const editing = {
  accept: () => settle({ action: "accept" }),
  relabel: (words = filled(boxes.relabel)) => words && settle({ action: "relabel", words }),
  reject(reason = filled(boxes.reject)) {
    if (reason !== clip?.reason) lastReason = reason;
    return reason && settle({ action: "reject", reason });
  },
  uncrop: () => decide({ action: "uncrop" }).then(looking.play),
  async undo() {
    const last = undoable.at(-1);
    if (!last) return say("Nothing to undo on this page. The log of changes can undo earlier work.", "warning");
    const answer = await clips.post(last.url).catch((error) => {
      if (error.status === 409 || error.status === 404) undoable.pop();
      throw error;
    });
    undoable.pop();
    await reload(last.index);
    say(answer.message);
  },
};

const commands = { ...looking, ...(mayEdit && editing) };

function command(name, argument) {
  audioContext();
  bench.focus({ preventScroll: true });
  run(saveNudges);
  run(() => commands[name](argument));
}

document.addEventListener("keydown", (event) => {
  // A click in the margin leaves the focus on the page itself. The site's own links and menus keep their keys.
  const onControl = event.target.matches("a, button, input, select, textarea, summary");
  if (onControl && !bench.contains(event.target)) return;
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "Escape") return bench.focus({ preventScroll: true });
  if (event.target.matches("input") || (event.key === " " && onControl)) return;
  // On a keyboard for another script, go by the key's place.
  const place = /^(?:Key|Digit)(.)$/.exec(event.code)?.[1];
  const key = (/^[ -~]+$/.test(event.key) ? event.key : (place ?? "")).toLowerCase();
  const name = KEYS[key];
  const direction = { arrowleft: -1, arrowright: 1 }[key];
  if (mayEdit && direction) {
    run(() => nudge(Number(event.shiftKey), direction));
  } else if (event.repeat) {
    if (!name) return; // a key held down must not decide on clips that nobody heard
  } else if (mayEdit && event.shiftKey && name in boxes) {
    boxes[name].focus();
    boxes[name].select();
  } else if (mayEdit && Object.hasOwn(setup.digits, key)) {
    command("relabel", setup.digits[key]);
  } else if (name in commands) {
    command(name);
  } else {
    return;
  }
  event.preventDefault();
});

bench.addEventListener("click", ({ target }) => {
  const name = target.closest("[data-command]")?.dataset.command;
  if (name) command(name);
});

bench.addEventListener("submit", (event) => {
  event.preventDefault();
  const name = event.target.dataset.submit;
  command(name, boxes[name].value.trim() || undefined);
});

addEventListener("beforeunload", (event) => nudged && event.preventDefault());

clips.remember(setup.first);
bench.focus({ preventScroll: true });
run(() => open(0));
