// Feeds float32 samples from standard input to the take detector, and prints its events.
// With `played`, the second half of the input is what the page played, between those pairs of positions.

import { argv, stdin } from "node:process";
import { buffer } from "node:stream/consumers";

import { Detector } from "../../static/studio/detector.js";

const { rate, words, chunk, actions, played } = JSON.parse(argv[2]);
const input = new Float32Array(new Uint8Array(await buffer(stdin)).buffer);
const samples = played.length ? input.subarray(0, input.length / 2) : input;
const output = input.subarray(samples.length);
const events = [];
const detector = new Detector(rate, (event) => {
  const faithful = event.samples?.every((sample, i) => sample === samples[event.start + i]);
  events.push({ ...event, samples: undefined, faithful });
  if (event.type === "quiet") detector.listen({ words });
});
detector.listen({ words, manual: actions.some(([, method]) => method === "press") });
for (let at = 0; at < samples.length; at += chunk) {
  for (const [when, method] of actions) if (at <= when && when < at + chunk) detector[method]();
  for (const [start, end] of played) {
    if (at <= start && start < at + chunk) detector.deafen();
    if (at - chunk < end && end <= at) detector.played({ samples: output.subarray(start, end), rate, latency: 0 });
  }
  detector.push(samples.subarray(at, at + chunk));
}
console.log(JSON.stringify(events));
