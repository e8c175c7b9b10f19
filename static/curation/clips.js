// Fetches clips ahead of time, and posts decisions.

import { load } from "../js/player.js";

/** Past this, another curator may well have changed a clip that was fetched ahead. */
const FRESH_MS = 60_000;
const KEPT = 8;

export class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

async function request(url, options = {}) {
  let response;
  try {
    response = await fetch(url, { ...options, headers: { Accept: "application/json", ...options.headers } });
  } catch {
    throw new Refusal("The server cannot be reached. Check the connection and try again.");
  }
  if (response.redirected) throw new Refusal("You have been signed out. Reload the page.");
  if (response.ok) return response;
  const known = { 403: "You may not do this. Reload the page.", 404: "This recording has been erased." };
  const { message } = await response.json().catch(() => ({}));
  throw new Refusal(message ?? known[response.status] ?? `The server answered ${response.status}.`, response.status);
}

/** Keeps the last few promises, and forgets one that fails. */
class Recent {
  #entries = new Map();

  get(key, make) {
    const entry = this.#entries.get(key);
    return entry && performance.now() - entry.time < FRESH_MS ? entry.value : this.set(key, make());
  }

  set(key, value) {
    this.#entries.delete(key);
    this.#entries.set(key, { value, time: performance.now() });
    if (this.#entries.size > KEPT) this.#entries.delete(this.#entries.keys().next().value);
    value.catch(() => this.forget(key));
    return value;
  }

  forget(key) {
    this.#entries.delete(key);
  }
}

export class Clips {
  #clips = new Recent();
  #sounds = new Recent();

  constructor(base, csrf) {
    this.base = base;
    this.csrf = csrf;
  }

  clip(id) {
    return this.#clips.get(id, async () => (await request(`${this.base}${id}/clip`)).json());
  }

  remember(clip) {
    this.#clips.set(clip.id, Promise.resolve(clip));
  }

  forget(id) {
    this.#clips.forget(id);
  }

  /** The file, for drawing, and its decoded buffer, for playing. */
  sound(url) {
    return this.#sounds.get(url, async () => {
      const blob = await (await request(url)).blob();
      return { blob, buffer: await load(blob) };
    });
  }

  async preload(id) {
    const { audio, goodAudio } = await this.clip(id);
    await Promise.all([audio, goodAudio].filter(Boolean).map((url) => this.sound(url)));
  }

  async post(url, fields = {}) {
    const options = { method: "POST", headers: { "X-CSRFToken": this.csrf }, body: new URLSearchParams(fields) };
    return (await request(url, options)).json();
  }
}
