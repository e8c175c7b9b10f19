// Takes on their way to the server. Each is in IndexedDB before it is sent, and leaves once the server has it.

import { fetchWithin, sleep } from "./page.js";

const STORE = "takes";
const STORAGE_TIMEOUT = 5000; // ms; Safari 14 sometimes never answers
const LONGEST_WAIT = 8; // seconds between attempts
const TIMEOUT = 20_000; // ms, and more for the bytes
const SLOWEST_UPLINK = 5; // bytes a millisecond
const ERASED = 410;
export const NO_ROOM = 409;
export const NEW_TERMS = 428;
const REFUSALS = [400, 403, NO_ROOM, 413, NEW_TERMS]; // sending these again unchanged cannot help

function openDatabase() {
  return new Promise((resolve, reject) => {
    const request = indexedDB.open("speechlab-studio");
    request.onupgradeneeded = () => request.result.createObjectStore(STORE, { keyPath: "id" });
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

/** One request, settled when its transaction is on disk. Safari drops idle connections, so each opens its own. */
async function inStore(mode, ask) {
  const database = await openDatabase();
  return new Promise((resolve, reject) => {
    const transaction = database.transaction(STORE, mode, { durability: "strict" });
    const request = ask(transaction.objectStore(STORE));
    transaction.oncomplete = () => resolve(request.result);
    transaction.onabort = () => reject(transaction.error);
  }).finally(() => database.close());
}

/** A random (version 4) UUID. */
function newId() {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  bytes[6] = (bytes[6] & 0x0f) | 0x40;
  bytes[8] = (bytes[8] & 0x3f) | 0x80;
  const hex = Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
  return hex.replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
}

/**
 * A take is {id, made, ticket, speaker, fields, audio}, and `refusal` is the status with which the server refused it.
 * Its audio is an ArrayBuffer, since Safari's private mode stores no Blobs.
 *
 * The events are "change" and "stored", whose `detail` has the `take` and the speaker's count of `takes` on the server.
 */
export class Outbox extends EventTarget {
  takes = [];
  /** Whether the last attempt failed, and is being repeated. */
  delayed = false;
  /** Whether IndexedDB failed or hung when it was last used. Takes are then sent from memory. */
  storageFailed = false;
  #sending = false;
  #writes = new Map();
  #wake = () => {};

  constructor(address) {
    super();
    this.address = address;
    addEventListener("online", () => this.#wake());
    addEventListener("beforeunload", (event) => {
      if (this.takes.some((take) => take.unsafe)) event.preventDefault();
    });
  }

  /** Pick up what earlier pages left, whoever recorded it. Resolves to those takes. */
  async open() {
    const left = (await this.#store("readonly", (store) => store.getAll())) ?? [];
    this.takes = left.sort((a, b) => a.made - b.made).slice();
    this.retry();
    return left;
  }

  add(content) {
    const stored = { ...content, id: newId(), made: Date.now() };
    const take = { ...stored, unsafe: true };
    const written = this.#store("readwrite", (store) => store.put(stored));
    this.#writes.set(take, written.then((key) => (take.unsafe = !key)));
    this.takes.push(take);
    this.#send();
    return take;
  }

  async remove(take) {
    const deleted = this.#store("readwrite", (store) => store.delete(take.id));
    if (!this.storageFailed) await deleted; // at worst it is sent again
    this.takes = this.takes.filter((each) => each !== take);
    this.#writes.delete(take);
    this.#changed();
  }

  retry() {
    for (const take of this.takes) delete take.refusal;
    this.#wake();
    this.#send();
  }

  #changed = () => this.dispatchEvent(new Event("change"));

  /** Resolves to the request's result, or to null if it failed or took too long. */
  #store = async (mode, ask) => {
    const result = await Promise.race([inStore(mode, ask).catch(() => null), sleep(STORAGE_TIMEOUT).then(() => null)]);
    this.storageFailed = result === null;
    this.#changed();
    return result;
  };

  /** In order, so that a redo arrives after the take that it replaces. */
  #send = async () => {
    this.#changed();
    if (this.#sending) return;
    this.#sending = true;
    for (let take, failures = 0; (take = this.takes.find((each) => !each.refusal)); ) {
      await this.#writes.get(take);
      this.delayed = !(await this.#attempt(take).catch(() => false));
      this.#changed();
      failures = this.delayed ? failures + 1 : 0;
      // At random, so that a class does not come back all at once.
      const seconds = Math.min(2 ** failures / 2, LONGEST_WAIT) * (0.5 + Math.random() / 2);
      if (failures) await new Promise((resolve) => setTimeout((this.#wake = resolve), 1000 * seconds));
    }
    this.#sending = false;
  };

  /** Resolves to whether the server gave a final answer. */
  #attempt = async (take) => {
    const body = new FormData();
    for (const [name, value] of Object.entries({ id: take.id, ...take.fields })) if (value) body.set(name, value);
    body.set("audio", new Blob([take.audio], { type: "audio/wav" }), "take.wav");
    const request = { method: "POST", body, headers: { Authorization: `Bearer ${take.ticket}` } };
    const response = await fetchWithin(TIMEOUT + take.audio.byteLength / SLOWEST_UPLINK, this.address, request);
    const { stored, takes, error } = await response.json(); // throws on the page of a proxy or a Wi-Fi portal
    if (stored === take.id) this.dispatchEvent(new CustomEvent("stored", { detail: { take, takes } }));
    if (stored === take.id || (response.status === ERASED && error)) await this.remove(take);
    else if (REFUSALS.includes(response.status) && error) Object.assign(take, { refusal: response.status, error });
    else return false;
    return true;
  };
}
