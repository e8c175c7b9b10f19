// Plays audio through Web Audio, and makes every [data-play] button play the address that it names.

let context;
let current;

const shared = () => context ?? (context = new AudioContext());

/** Call this from a click or key press: browsers start audio only after one. */
export function audioContext() {
  // Without this, an iPhone's silent switch mutes Web Audio. A page that records sets its own type.
  if (navigator.audioSession?.type === "auto") navigator.audioSession.type = "playback";
  if (shared().state !== "running") context.resume();
  return context;
}

/** Decode a Blob, or what an address serves, to an AudioBuffer. */
export async function load(source) {
  const body = source instanceof Blob ? source : await fetch(source);
  if (body.ok === false || body.redirected) throw new Error("it has been erased, or you are signed out");
  return shared().decodeAudioData(await body.arrayBuffer());
}

export function stop() {
  current?.abort();
}

/** Play an AudioBuffer, Blob or address, between two times in seconds. Resolves when it ends or is stopped. */
export async function play(source, { start = 0, end } = {}) {
  const output = audioContext();
  stop();
  const { signal } = (current = new AbortController());
  const buffer = source instanceof AudioBuffer ? source : await load(source);
  if (signal.aborted) return;
  const node = new AudioBufferSourceNode(output, { buffer });
  node.connect(output.destination);
  node.start(0, start, (end ?? buffer.duration) - start);
  signal.addEventListener("abort", () => node.stop());
  await new Promise((resolve) => {
    node.addEventListener("ended", resolve);
    signal.addEventListener("abort", resolve); // a suspended context ends nothing
  });
}

document.addEventListener("click", async ({ target }) => {
  const button = target.closest("[data-play]");
  if (!button) return;
  if ("playing" in button.dataset) return stop();
  const problem = document.getElementById("player-problem");
  problem.hidden = true;
  button.dataset.playing = "";
  try {
    await play(button.dataset.play);
  } catch (error) {
    problem.textContent = problem.dataset.message ?? `That recording cannot be played: ${error.message}.`;
    problem.hidden = false;
  } finally {
    delete button.dataset.playing;
  }
});
