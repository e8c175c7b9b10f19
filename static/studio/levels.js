// Levels of a stream in 10 ms frames, and what the room sounds like when nobody speaks.

export const FRAMES_PER_SECOND = 100;
export const SILENCE = -120; // dB; all levels are relative to full scale
const SMOOTHING = 5; // frames
const ROOM_FRAMES = 500;
const VOWEL_BAND = [180, 1100]; // Hz: above hum and rumble, below the clatter of dishes and keys
const HISS_FROM = 2500; // Hz: s, f and the burst of t
const PITCH = [60, 450]; // Hz
const PITCH_WINDOW = 0.03; // seconds
const PITCH_RATE = 5000; // Hz, which is enough for the vowel band

const decibels = (power) => Math.max(10 * Math.log10(power), SILENCE);

export function percentile(values, share) {
  return Float32Array.from(values).sort()[Math.floor(share * (values.length - 1))];
}

/** A second-order Butterworth filter, as a function of one sample. */
function butterworth(kind, cutoff, rate) {
  const k = Math.tan((Math.PI * cutoff) / rate);
  const scale = 1 / (1 + Math.SQRT2 * k + k * k);
  const [b0, b1] = kind === "low" ? [k * k * scale, 2 * k * k * scale] : [scale, -2 * scale];
  const [a1, a2] = [2 * (k * k - 1) * scale, (1 - Math.SQRT2 * k + k * k) * scale];
  const state = new Float64Array(2);
  return (x) => {
    const y = b0 * x + state[0];
    state[0] = b1 * x - a1 * y + state[1];
    state[1] = b0 * x - a2 * y;
    return y;
  };
}

function vowelFilter(rate) {
  const [high, low] = [butterworth("high", VOWEL_BAND[0], rate), butterworth("low", VOWEL_BAND[1], rate)];
  return (x) => low(high(x));
}

/** Returns a function from each frame's samples to its levels in the two bands, and whether it is all zeros. */
export function levelMeter(rate) {
  const [vowelOf, hissOf] = [vowelFilter(rate), butterworth("high", HISS_FROM, rate)];
  const recent = [];
  return (samples) => {
    const power = { vowel: 0, hiss: 0 };
    for (const x of samples) {
      power.vowel += vowelOf(x) ** 2 / samples.length;
      power.hiss += hissOf(x) ** 2 / samples.length;
    }
    if (recent.push(power) > SMOOTHING) recent.shift();
    const smooth = (band) => decibels(recent.reduce((sum, each) => sum + each[band], 0) / recent.length);
    return { vowel: smooth("vowel"), hiss: smooth("hiss"), dead: samples.every((x) => x === 0) };
  };
}

/** How periodic the more periodic parts of a sound are: near 1 for a vowel, under 0.5 for breath or traffic. */
export function voicing(samples, rate) {
  const step = Math.max(Math.floor(rate / PITCH_RATE), 1);
  const x = samples.map(vowelFilter(rate)).filter((_, i) => i % step === 0);
  const [longest, shortest] = PITCH.map((hertz) => Math.round(rate / step / hertz));
  const size = Math.round((PITCH_WINDOW * rate) / step);
  const scores = [];
  for (let start = size; start + size + longest < x.length; start += size >> 1) {
    let best = 0;
    for (let lag = shortest; lag < longest; lag++) {
      let [product, energy] = [0, 0];
      for (let i = start; i < start + size; i++) {
        product += 2 * x[i] * x[i + lag];
        energy += x[i] ** 2 + x[i + lag] ** 2;
      }
      best = Math.max(best, product / energy || 0);
    }
    scores.push(best);
  }
  return percentile(scores, 0.9) ?? 0;
}

/** The last few seconds of background. Each band has its `usual` level and the `busy` one of its swells. */
export class Room {
  #frames = [];
  #stale = 0;

  /** Start again from frames that may hold some speech, or begin with the zeros of a device that is waking. */
  measure(heard) {
    const awake = heard.findIndex((frame) => !frame.dead);
    const frames = awake > 0 && awake < heard.length / 2 ? heard.slice(awake + SMOOTHING) : heard;
    const ceiling = percentile(frames.map((frame) => frame.vowel), 0.2) + 10;
    this.#frames = frames.filter((frame) => frame.vowel <= ceiling);
    this.#update();
  }

  hear(frame) {
    if (this.#frames.push(frame) > ROOM_FRAMES) this.#frames.shift();
    if (++this.#stale >= 10) this.#update();
  }

  get level() {
    return Math.max(this.vowel.usual, this.hiss.usual);
  }

  #update = () => {
    this.#stale = 0;
    for (const band of ["vowel", "hiss"]) {
      const levels = this.#frames.map((frame) => frame[band]);
      this[band] = { usual: percentile(levels, 0.5), busy: percentile(levels, 0.9) };
    }
  };
}
