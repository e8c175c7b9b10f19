// Finds a sound that the page played in what the microphone then heard. A loudspeaker repeats the waveform, which
// a person who says the same word does not.

const RATE = 4000; // Hz
const LEAST_CORRELATION = 0.45;
const LEAST_ENERGY = 1e-9; // in pure silence, the running sum holds only rounding errors

/** The means of successive stretches, differenced to flatten the spectrum: one strong harmonic would match any vowel. */
function coarse({ samples, rate }) {
  const step = rate / RATE;
  const means = new Float32Array(Math.floor(samples.length / step)).map((_, i) => {
    const stretch = samples.subarray(Math.round(i * step), Math.round((i + 1) * step));
    return stretch.reduce((sum, sample) => sum + sample, 0) / stretch.length;
  });
  return means.subarray(1).map((mean, i) => mean - means[i]);
}

const energy = (values) => values.reduce((sum, value) => sum + value * value, 0);

/**
 * The time in seconds at which the echo of `played` ends in `heard`, or null if there is none. Both are
 * {samples, rate}. The echo is where their normalised cross-correlation is greatest.
 */
export function echoEnd(played, heard) {
  const [x, y] = [coarse(played), coarse(heard)];
  const playedEnergy = energy(x);
  let heardEnergy = energy(y.subarray(0, x.length));
  let best = { correlation: LEAST_CORRELATION, end: null };
  for (let lag = 0; lag + x.length < y.length; lag++) {
    let product = 0;
    for (let i = 0; i < x.length; i++) product += x[i] * y[lag + i];
    const correlation = Math.abs(product) / Math.sqrt(playedEnergy * Math.max(heardEnergy, LEAST_ENERGY));
    if (correlation > best.correlation) best = { correlation, end: (lag + x.length) / RATE };
    heardEnergy += y[lag + x.length] ** 2 - y[lag] ** 2;
  }
  return best.end;
}
