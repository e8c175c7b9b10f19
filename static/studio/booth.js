// What recording and live recognition share: starting the microphone, choosing one, the level and the room check.

import { Detector } from "./detector.js";
import { explain, microphones, openMicrophone, OUT_OF_SIGHT } from "./microphone.js";
import { $, say } from "./page.js";

const CHOICE = "speechlab-microphone";
const METER_RANGE = 80; // dB
const LOUD_ROOM = -45; // dB of full scale
const UNATTENDED = 30; // seconds
const HINTS = {
  dead: "The microphone is sending pure silence. Check that it is not muted, or choose another.",
  nothing: "Nothing heard yet. Speak up or come closer.",
  endless: "The sound did not stop. Pause after speaking, or wait for the room to quieten.",
};

export class Booth {
  detector;
  microphone;
  #opening = false;

  /** `onReady` is called when the room has been measured, `onTake` with each take, `onStop` when listening ends. */
  constructor({ onReady, onTake, onStop = () => {}, advice = "" }) {
    Object.assign(this, { onReady, onTake, onStop, advice });
    $("start").addEventListener("click", () => this.#open());
    $("device").addEventListener("change", ({ target }) => {
      localStorage.setItem(CHOICE, target.value);
      this.#open();
    });
    const unable = !window.isSecureContext ? "insecure" : !(navigator.mediaDevices && window.AudioWorklet) && "too-old";
    if (unable) $(unable).hidden = false;
    $("start").disabled = Boolean(unable);
  }

  async #open() {
    if (this.#opening) return;
    this.close();
    this.#opening = true;
    say("trouble", "If your browser asks, allow the microphone.");
    try {
      const lost = (reason) => this.interrupt(reason);
      this.microphone = await openMicrophone(localStorage.getItem(CHOICE), this.#hear, lost);
      if (document.hidden) return lost(OUT_OF_SIGHT);
      say("trouble");
      say("hint", "Stay quiet for a second while the room is measured.");
      $("prompt").replaceChildren();
      $("stage").dataset.state = "checking";
      $("lobby").hidden = true;
      $("stage").hidden = false;
      $("stage").focus();
      await this.#listMicrophones();
    } catch (error) {
      this.close();
      say("trouble", explain(error), "error");
    } finally {
      this.#opening = false;
    }
  }

  async #listMicrophones() {
    const options = (await microphones()).map(
      ({ label, deviceId }, i) =>
        new Option(label || `Microphone ${i + 1}`, deviceId, false, deviceId === this.microphone?.deviceId),
    );
    $("device").replaceChildren(...options);
  }

  #hear = (samples, rate) => {
    const report = (event) => detector === this.detector && this.#handle(event); // not after a close mid-chunk
    const detector = (this.detector ??= new Detector(rate, report));
    detector.push(samples);
    $("level").style.transform = `scaleX(${Math.max(0, 1 + detector.level / METER_RANGE)})`;
    $("stage").classList.toggle("hearing", detector.hearing);
  };

  #handle(event) {
    if (event.type === "room") {
      say("hint", event.level > LOUD_ROOM ? "This room is loud. Stay close to the microphone." : "");
      $("stage").dataset.state = "listening";
      this.onReady();
    } else if (event.type === "take") {
      this.onTake(event);
    } else if (event.type === "refused") {
      say("hint", `${HINTS[event.problem]} ${event.problem === "dead" ? "" : this.advice}`, "warning");
    } else if (event.seconds < UNATTENDED) {
      say("hint", event.dead ? HINTS.dead : `${HINTS.nothing} ${this.advice}`, "warning");
    } else {
      // An open microphone that was left alone would record whoever speaks next.
      this.interrupt(event.dead ? HINTS.dead : "Nothing was heard for a while, so the microphone is off.");
    }
  }

  /** Let go of the microphone until the person asks to go on. */
  interrupt(reason) {
    this.close();
    say("trouble", reason, "warning");
    $("start").textContent = "Continue";
    $("start").focus();
  }

  close() {
    this.microphone?.close();
    this.microphone = this.detector = undefined;
    $("stage").hidden = true;
    $("lobby").hidden = false;
    this.onStop();
  }
}
