// Takes on their way to the server. Each is in IndexedDB before it is sent, and leaves once the server has it.

const STORE = "takes";
const LONGEST_WAIT = 8; // seconds between attempts
const TIMEOUT = 20_000; // ms, and more for the bytes
const SLOWEST_UPLINK = 5; // bytes a millisecond
const REFUSALS = [400, 403, 409, 413]; // sending these again unchanged cannot help
const ERASED = 410;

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

/**
 * A take is {id, made, ticket, speaker, fields, audio}. Its audio is an ArrayBuffer, since Safari's private mode
 * stores no Blobs. The events are "change" and, with the take as `detail`, "stored".
 */
export class Outbox extends EventTarget {
  takes = [];
  /** Why the last attempt failed, while it is being repeated. */
  delay = "";
  #sending = false;
  #writes = new Map();
  #wake = () => {};

  constructor(address) {
    super();
    this.address = address;
    addEventListener("online", () => this.#wake());
    addEventListener("beforeunload", (event) => this.takes.some((take) => take.unsafe) && event.preventDefault());
  }

  /** Pick up what earlier pages left, whoever recorded it. Resolves to those takes. */
  async open() {
    const left = await inStore("readonly", (store) => store.getAll()).catch(() => []);
    this.takes = left.sort((a, b) => a.made - b.made).slice();
    this.retry();
    return left;
  }

  add(content) {
    const stored = { ...content, id: crypto.randomUUID(), made: Date.now() };
    const take = { ...stored, unsafe: "writing" };
    const written = inStore("readwrite", (store) => store.put(stored)).then(
      () => delete take.unsafe,
      () => (take.unsafe = "no storage"), // it is still sent, from memory
    );
    this.#writes.set(take, written);
    this.takes.push(take);
    this.#send();
    return take;
  }

  async remove(take) {
    await inStore("readwrite", (store) => store.delete(take.id)).catch(console.warn); // at worst it is sent again
    this.takes = this.takes.filter((each) => each !== take);
    this.#writes.delete(take);
    this.#changed();
  }

  retry() {
    for (const take of this.takes) delete take.refusal;
    this.#wake();
    this.#send();
  }

  #changed() {
    this.dispatchEvent(new Event("change"));
  }

  /** In order, so that a redo arrives after the take that it replaces. */
  async #send() {
    this.#changed();
    if (this.#sending) return;
    this.#sending = true;
    for (let take, failures = 0; (take = this.takes.find((each) => !each.refusal)); ) {
      await this.#writes.get(take);
      this.delay = await this.#attempt(take).catch(() => "The server cannot be reached.");
      this.#changed();
      failures = this.delay ? failures + 1 : 0;
      // At random, so that a class does not come back all at once.
      const seconds = Math.min(2 ** failures / 2, LONGEST_WAIT) * (0.5 + Math.random() / 2);
      if (failures) await new Promise((resolve) => setTimeout((this.#wake = resolve), 1000 * seconds));
    }
    this.#sending = false;
  }

  async #attempt(take) {
    const body = new FormData();
    for (const [name, value] of Object.entries({ id: take.id, ...take.fields })) if (value) body.set(name, value);
    body.set("audio", new Blob([take.audio], { type: "audio/wav" }), "take.wav");
    const timeout = new AbortController();
    setTimeout(() => timeout.abort(), TIMEOUT + take.audio.byteLength / SLOWEST_UPLINK);
    const headers = { Authorization: `Bearer ${take.ticket}` };
    const response = await fetch(this.address, { method: "POST", body, headers, signal: timeout.signal });
    const answer = await response.json(); // throws on the page of a proxy or a Wi-Fi portal
    if (answer.stored === take.id) this.dispatchEvent(new CustomEvent("stored", { detail: take }));
    if (answer.stored === take.id || (response.status === ERASED && answer.error)) await this.remove(take);
    else if (REFUSALS.includes(response.status) && answer.error) take.refusal = answer.error;
    else return answer.error ?? "The server is not ready.";
    return "";
  }
}
