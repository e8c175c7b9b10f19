// The recorder in an owner's preview: it shows and speaks each prompt, and opens no microphone.

import { play, stop } from "../js/player.js";
import { $ } from "./page.js";
import { Prompter } from "./prompter.js";
import { gettext, ngettext } from "./text.js";

const prompter = new Prompter(JSON.parse($("prompt-files").textContent));
const prompts = JSON.parse($("prompts").textContent);
let done = 0;

function showCounts() {
  Object.assign($("progress"), { max: prompts.length, value: done });
  $("count").textContent = gettext("%(done)s of %(total)s", { done, total: prompts.length });
  $("saved").textContent = gettext("%(saved)s saved, %(waiting)s waiting", { saved: 0, waiting: 0 });
  $("left").textContent = ngettext("%(count)s prompt to go", "%(count)s prompts to go", prompts.length - done);
}

function showState(state, cue) {
  $("stage").dataset.state = state;
  $("cue").textContent = cue;
}

async function present() {
  const prompt = prompts[done];
  if (!prompt) return location.assign($("studio").dataset.after);
  stop();
  showCounts();
  prompter.show(prompt);
  $("again").hidden = !prompter.addresses(prompt, "speech").length;
  if (!$("again").hidden) {
    showState("playing", gettext("Listen"));
    const speech = await prompter.speech(prompt);
    if (speech && prompt === prompts[done]) await play(speech);
  }
  if (prompt === prompts[done]) showState("listening", gettext("Say"));
}

$("start").disabled = false;
$("start").addEventListener("click", () => {
  $("lobby").hidden = true;
  $("stage").hidden = false;
  present();
});
$("again").addEventListener("click", present);
$("skip").addEventListener("click", () => {
  done++;
  present();
});
showCounts();
