// Puts a prompt before the contributor: its text, its pictures and its spoken version.

import { audioContext, load } from "../js/player.js";
import { $, element, fetchWithin, fill } from "./page.js";

const TIMEOUT = 15_000; // ms
const FETCHED_AHEAD = 50; // prompts, so that recording can go on without a network
const BETWEEN_WORDS = 0.1; // seconds

export class Prompter {
  #files = new Map();

  /** `words` has, by label, the addresses of a word's `picture` and `speech`. */
  constructor(words) {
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

  /** Resolves to the spoken prompt as one AudioBuffer, or to null if it cannot be fetched. */
  async speech(prompt) {
    const files = await Promise.all(this.addresses(prompt, "speech").map(this.#file));
    if (!files.every(Boolean)) return null;
    const words = await Promise.all(files.map(({ blob }) => load(blob)));
    const { sampleRate } = words[0];
    const gap = Math.round(BETWEEN_WORDS * sampleRate);
    const joined = audioContext().createBuffer(1, words.reduce((sum, word) => sum + word.length + gap, -gap), sampleRate);
    let at = 0;
    for (const word of words) {
      joined.getChannelData(0).set(word.getChannelData(0), at);
      at += word.length + gap;
    }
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
