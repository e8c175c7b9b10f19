// Finds a sound that the page played in what the microphone then heard. A loudspeaker repeats the waveform, which
// a person who says the same word does not.

const RATE = 4000; // Hz
const LEAST_CORRELATION = 0.45;

/** The means of successive stretches, differenced to flatten the spectrum: one strong harmonic would match any vowel. */
function coarse({ samples, rate }) {
  const step = rate / RATE;
  const means = new Float32Array(Math.floor(samples.length / step)).map((_, i) => {
    const stretch = samples.subarray(Math.round(i * step), Math.round((i + 1) * step));
    return stretch.reduce((sum, sample) => sum + sample, 0) / stretch.length;
  });
  return means.subarray(1).map((mean, i) => mean - means[i]);
}

/**
 * Both arguments are {samples, rate}. Returns the greatest normalised cross-correlation, and the time in seconds at
 * which `played` then ends in `heard`.
 */
export function bestMatch(played, heard) {
  const [x, y] = [coarse(played), coarse(heard)];
  const playedEnergy = x.reduce((sum, value) => sum + value * value, 0);
  let best = { correlation: 0, end: 0 };
  for (let lag = 0; lag + x.length <= y.length; lag++) {
    let product = 0;
    let heardEnergy = 0;
    for (let i = 0; i < x.length; i++) {
      product += x[i] * y[lag + i];
      heardEnergy += y[lag + i] * y[lag + i];
    }
    const correlation = Math.abs(product) / Math.sqrt(playedEnergy * heardEnergy);
    if (correlation > best.correlation) best = { correlation, end: (lag + x.length) / RATE };
  }
  return best;
}

/** The time in seconds at which the echo of `played` ends in `heard`, or null if there is none. */
export function echoEnd(played, heard) {
  const { correlation, end } = bestMatch(played, heard);
  return correlation >= LEAST_CORRELATION ? end : null;
}
