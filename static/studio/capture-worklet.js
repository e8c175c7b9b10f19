// Runs on the audio thread. Chunks queue up for the page, so a busy page loses nothing.

const CHUNK = 2048;
const QUANTUM = 128;

registerProcessor(
  "capture",
  class extends AudioWorkletProcessor {
    chunk = new Float32Array(CHUNK);
    filled = 0;

    process([[samples = new Float32Array(QUANTUM)]]) {
      for (const sample of samples) {
        this.chunk[this.filled++] = sample;
        if (this.filled < CHUNK) continue;
        this.port.postMessage(this.chunk);
        this.filled = 0;
      }
      return true;
    }
  },
);
