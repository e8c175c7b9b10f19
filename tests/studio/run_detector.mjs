// Feeds float32 samples from standard input to the take detector, and prints its events.

import { argv, stdin } from "node:process";
import { buffer } from "node:stream/consumers";

import { Detector } from "../../static/studio/detector.js";

const { rate, words, chunk, actions } = JSON.parse(argv[2]);
const samples = new Float32Array(new Uint8Array(await buffer(stdin)).buffer);
const events = [];
const detector = new Detector(rate, (event) => {
  const faithful = event.samples?.every((sample, i) => sample === samples[event.start + i]);
  events.push({ ...event, samples: undefined, faithful });
});
detector.listen({ words, manual: actions.some(([, method]) => method === "press") });
for (let at = 0; at < samples.length; at += chunk) {
  for (const [when, method] of actions) if (at <= when && when < at + chunk) detector[method]();
  detector.push(samples.subarray(at, at + chunk));
}
console.log(JSON.stringify(events));
