// What recording and live recognition share: starting the microphone, choosing one, the level and the room check.

import { audioContext, play, stop } from "../js/player.js";
import { Detector } from "./detector.js";
import { explain, microphones, openMicrophone, OUT_OF_SIGHT } from "./microphone.js";
import { $, element, fill, say, withStorage } from "./page.js";
import { gettext } from "./text.js";

const CHOICE = "speechlab-microphone";
const METER_RANGE = 80; // dB
const LOUD_ROOM = -45; // dB of full scale
const UNATTENDED = 30; // seconds
const HINTS = {
  dead: gettext("The microphone is sending pure silence. Check that it is not muted, or choose another."),
  nothing: gettext("Nothing heard yet. Speak up or come closer."),
  endless: gettext("The sound did not stop. Pause after speaking, or wait for the room to quieten."),
};
// Android's WebView names itself, some apps add their names, and on iOS a web view leaves out "Safari".
const INSIDE_AN_APP = /; wv\)|FBA[NV]|Instagram|Line\/|MicroMessenger|(iPhone|iPad)(?!.*Safari)/;

/** Offer the private link, since another browser has none of this one's cookies. */
function offerAnotherBrowser() {
  if (!$("elsewhere")) return;
  $("elsewhere").hidden = false;
  // An app's "Open in browser" passes on the page's address. On a borrowed computer it would stay in the history.
  const { path, ownDevice } = $("elsewhere").dataset;
  if (ownDevice || INSIDE_AN_APP.test(navigator.userAgent)) history.replaceState(null, "", path);
}

export class Booth {
  detector;
  microphone;
  #opening = false;
  #wakeLock;
  #playback;

  /**
   * `onStart` is called at the tap that starts the microphone, `onReady` when the room has been measured, `onTake`
   * with each take, `onSilence` when it has waited for one in vain, and `onStop` when listening ends.
   */
  constructor({ onReady, onTake, onStart = () => {}, onSilence = () => {}, onStop = () => {}, advice = "" }) {
    Object.assign(this, { onReady, onTake, onStart, onSilence, onStop, advice });
    $("start").addEventListener("click", () => this.#open());
    $("device").addEventListener("change", ({ target }) => {
      withStorage((storage) => storage.setItem(CHOICE, target.value));
      this.#open();
    });
    $("start").disabled = "unable" in document.documentElement.dataset;
  }

  /**
   * Play an AudioBuffer and keep it out of every take. `onQuiet` is called once it has died away in the room, unless
   * another sound or the end of listening comes first.
   */
  async play(buffer, onQuiet) {
    const playback = (this.#playback = { onQuiet });
    this.detector.deafen();
    await play(buffer);
    if (this.#playback !== playback) return;
    const { outputLatency = 0, baseLatency = 0 } = audioContext();
    const sound = { samples: buffer.getChannelData(0), rate: buffer.sampleRate };
    this.detector.played({ ...sound, latency: outputLatency + baseLatency });
  }

  /** Call this function, in place of the earlier one, once the sound that was being played has died away. */
  afterSound(onQuiet) {
    this.#playback.onQuiet = onQuiet;
  }

  /** Let go of the microphone until the person asks to go on. */
  interrupt(reason) {
    this.close();
    say("trouble", reason, "warning");
    $("start").querySelector("span").textContent = gettext("Continue");
    $("start").focus();
  }

  close() {
    stop();
    this.microphone?.close();
    this.#wakeLock?.then((lock) => lock?.release());
    this.microphone = this.detector = this.#wakeLock = this.#playback = undefined;
    $("stage").hidden = true;
    $("lobby").hidden = false;
    this.onStop();
  }

  #open = async () => {
    if (this.#opening) return;
    this.close();
    this.#opening = true;
    // Nobody touches the screen during hands-free recording. WebKit grants the lock only just after a tap, so it is
    // asked for before the microphone's dialogue. A battery saver may refuse it; a locked screen then only pauses.
    this.#wakeLock = navigator.wakeLock?.request("screen").catch(console.info);
    this.onStart();
    say("trouble", gettext("If your browser asks, allow the microphone."));
    try {
      const lost = (reason) => this.interrupt(reason);
      this.microphone = await openMicrophone(withStorage((storage) => storage.getItem(CHOICE)), this.#hear, lost);
      if (document.hidden) return lost(OUT_OF_SIGHT);
      say("trouble");
      say("hint", gettext("Stay quiet for a second while the room is measured."));
      for (const id of ["prompt", "pictures", "label", "cue"]) fill($(id));
      $("stage").dataset.state = "checking";
      $("lobby").hidden = true;
      $("elsewhere")?.setAttribute("hidden", "");
      $("stage").hidden = false;
      $("stage").focus();
      await this.#listMicrophones();
    } catch (error) {
      this.close();
      say("trouble", explain(error), "error");
      offerAnotherBrowser();
    } finally {
      this.#opening = false;
    }
  };

  #listMicrophones = async () => {
    const options = (await microphones()).map(({ label, deviceId }, i) =>
      element("option", { text: label || i + 1, value: deviceId, selected: deviceId === this.microphone?.deviceId }),
    );
    fill($("device"), ...options);
  };

  #hear = (samples, rate) => {
    const report = (event) => detector === this.detector && this.#handle(event); // not after a close mid-chunk
    const detector = this.detector ?? (this.detector = new Detector(rate, report));
    try {
      detector.push(samples);
    } catch (error) {
      this.interrupt(gettext("The microphone is off.")); // or the page would go on prompting and keep nothing
      throw error;
    }
    $("level").style.transform = `scaleX(${Math.max(0, 1 + detector.level / METER_RANGE)})`;
    $("stage").classList.toggle("hearing", detector.hearing);
  };

  #handle = (event) => {
    if (event.type === "room") {
      say("hint", event.level > LOUD_ROOM ? gettext("This room is loud. Stay close to the microphone.") : "");
      $("stage").dataset.state = "listening";
      this.onReady();
    } else if (event.type === "quiet") {
      this.#playback.onQuiet();
    } else if (event.type === "take") {
      dispatchEvent(new Event("spoke"));
      this.onTake(event);
    } else if (event.type === "refused") {
      say("hint", `${HINTS[event.problem]} ${event.problem === "dead" ? "" : this.advice}`, "warning");
    } else if (event.seconds < UNATTENDED) {
      say("hint", event.dead ? HINTS.dead : `${HINTS.nothing} ${this.advice}`, "warning");
      if (!event.dead) this.onSilence();
    } else {
      // An open microphone that was left alone would record whoever speaks next.
      this.interrupt(event.dead ? HINTS.dead : gettext("Nothing was heard for a while, so the microphone is off."));
    }
  };
}
