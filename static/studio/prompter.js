// Puts a prompt before the contributor: its text, its pictures and its spoken version.

import { audioContext, load } from "../js/player.js";
import { $, element, fetchWithin, fill } from "./page.js";

const TIMEOUT = 15_000; // ms
const FETCHED_AHEAD = 50; // prompts, so that recording can go on without a network
const BETWEEN_WORDS = 0.1; // seconds
const AFTER_A_HINT = 0.6;

export class Prompter {
  #files = new Map();

  /** `words` has, by label, the addresses of a word's `picture` and `speech`, and `hints` those of spoken hints. */
  constructor(words, hints = {}) {
    this.hints = hints;
    this.words = new Map(Object.entries(words));
  }

  /** The addresses of one kind for a prompt. None unless every word of it has one. */
  addresses({ transcript }, kind) {
    const found = transcript.split(" ").map((label) => this.words.get(label)?.[kind]);
    return found.every(Boolean) ? found : [];
  }

  /** One at a time and in order, so that the next prompt's files come first on a slow network. */
  async fetchAhead(prompts) {
    for (const prompt of prompts.slice(0, FETCHED_AHEAD)) {
      const addresses = [...this.addresses(prompt, "speech"), ...this.addresses(prompt, "picture")];
      if (!(await Promise.all(addresses.map(this.#file))).every(Boolean)) return;
    }
    for (const address of Object.values(this.hints)) await this.#file(address);
  }

  show(prompt) {
    const { text, transcript } = prompt;
    // A new element each time restarts the animation, which is the only cue: a beep would be recorded.
    fill($("prompt"), element("span", { textContent: text, className: /\s|.{13}/.test(text) ? "long" : "" }));
    // Not for strings, whose digits would run the wrong way under a right-to-left prompt.
    $("label").textContent = transcript !== text && /^\d+$/.test(transcript) ? transcript : "";
    const pictures = this.addresses(prompt, "picture").map((address) => {
      const picture = element("img", { alt: "" });
      this.#file(address).then((file) => file && (picture.src = file.url));
      return picture;
    });
    fill($("pictures"), ...pictures);
  }

  /** Whether the prompt on the screen has its pictures. */
  get pictured() {
    const pictures = [...$("pictures").children];
    return pictures.length > 0 && pictures.every((picture) => picture.naturalWidth);
  }

  /** Resolves to the named hint and the spoken prompt as one AudioBuffer, or to null if they cannot be fetched. */
  async speech(prompt, hint) {
    const addresses = [this.hints[hint], ...this.addresses(prompt, "speech")].filter(Boolean);
    const files = await Promise.all(addresses.map(this.#file));
    if (!files.every(Boolean)) return null;
    const words = await Promise.all(files.map(({ blob }) => load(blob)));
    const { sampleRate } = words[0];
    const starts = [];
    let length = 0;
    words.forEach((word, i) => {
      const pause = i === 0 ? 0 : i === 1 && this.hints[hint] ? AFTER_A_HINT : BETWEEN_WORDS;
      starts.push(length + Math.round(pause * sampleRate));
      length = starts[i] + word.length;
    });
    const joined = audioContext().createBuffer(1, length, sampleRate);
    words.forEach((word, i) => joined.getChannelData(0).set(word.getChannelData(0), starts[i]));
    return joined;
  }

  /** Resolves to {blob, url}, or to null after a failure, which is not remembered. */
  #file = (address) => {
    const download = async () => {
      const response = await fetchWithin(TIMEOUT, address);
      if (!response.ok || response.redirected) throw new Error(`${address} gave status ${response.status}`);
      const blob = await response.blob();
      return { blob, url: URL.createObjectURL(blob) };
    };
    const forget = () => (this.#files.delete(address), null);
    if (!this.#files.has(address)) this.#files.set(address, download().catch(forget));
    return this.#files.get(address);
  };
}
