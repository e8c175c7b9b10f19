// Runs a spotter's .onnx file on the microphone. The file decides which word was said.
import { InferenceSession, Tensor, env } from "onnxruntime-web/wasm";

env.wasm.numThreads = 1;

const CAPTURE = `registerProcessor("capture", class extends AudioWorkletProcessor {
  process([[samples]]) {
    if (samples) this.port.postMessage(samples);
    return true;
  }
});`;
// The browser's clean-up is made for calls, and changes the sound that the spotter was trained on.
const UNPROCESSED = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };
const METADATA_FIELD = 14;

/** Load the bytes of a spotter's file. */
export async function load(buffer) {
  const bytes = new Uint8Array(buffer);
  const session = await InferenceSession.create(bytes);
  const about = metadata(bytes);
  if (!about.words) throw new Error("this ONNX file is not a spotter");
  const [words, rate, hop, stateSize] = [about.words, about.rate, about.hop, about.state_size].map((text) => JSON.parse(text));

  /** Return a function that takes a stream's next samples: mono, at `rate`, in a Float32Array of any size. */
  function stream(onWord) {
    const waiting = new Float32Array(hop);
    let [state, filled, now, done] = [new Tensor(new Float32Array(stateSize)), 0, 0, Promise.resolve()];

    async function run(samples) {
      const results = await session.run({ samples: new Tensor(samples), state });
      const [word, score, start, end] = ["word", "score", "start", "end"].map((name) => Number(results[name].data[0]));
      state = results.next_state;
      now += hop / rate;
      if (word >= 0) onWord({ word: words[word], score, start: Math.max(now - start, 0), end: now - end });
    }

    return (samples) => {
      for (const sample of samples) {
        waiting[filled++] = sample;
        if (filled < hop) continue;
        const whole = waiting.slice();
        done = done.then(() => run(whole));
        filled = 0;
      }
      return done;
    };
  }

  /** Call `onWord({word, score, start, end})` for each word. Returns a function that frees the microphone. */
  async function listen(onWord) {
    // "playback" asks for larger buffers, so that a busy computer loses less of the sound.
    const context = new AudioContext({ sampleRate: rate, latencyHint: "playback" });
    let microphone;
    const stop = () => {
      microphone?.getTracks().forEach((track) => track.stop());
      return context.close();
    };
    try {
      await context.audioWorklet.addModule(`data:text/javascript,${encodeURIComponent(CAPTURE)}`);
      const mono = { channelCount: 1, channelCountMode: "explicit", numberOfOutputs: 0 };
      const capture = new AudioWorkletNode(context, "capture", mono);
      const feed = stream(onWord);
      capture.port.onmessage = ({ data }) => feed(data);
      microphone = await navigator.mediaDevices.getUserMedia({ audio: UNPROCESSED });
      context.createMediaStreamSource(microphone).connect(capture);
    } catch (error) {
      await stop();
      throw error;
    }
    return stop;
  }

  return { words, rate, stream, listen };
}

/** onnxruntime-web does not give a model's metadata, so this reads it from the protocol buffer. */
function metadata(bytes) {
  const entries = fields(bytes).filter(([number]) => number === METADATA_FIELD);
  const text = ([, value]) => new TextDecoder().decode(value);
  return Object.fromEntries(entries.map(([, entry]) => fields(entry).map(text)));
}

/** Return the number and the bytes of each field that has a length. A model's other fields are integers. */
function fields(bytes) {
  let at = 0;
  const integer = () => (bytes[at] < 128 ? bytes[at++] : bytes[at++] - 128 + 128 * integer());
  const found = [];
  while (at < bytes.length) {
    const [tag, size] = [integer(), integer()];
    if (tag % 8 === 2) found.push([tag >> 3, bytes.subarray(at, (at += size))]);
  }
  return found;
}
