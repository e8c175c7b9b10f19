// A clip's waveform above its spectrogram, with crop handles that span both.

import Regions from "../vendor/wavesurfer/regions.esm.js";
import Spectrogram from "../vendor/wavesurfer/spectrogram.esm.js";
import WaveSurfer from "../vendor/wavesurfer/wavesurfer.esm.js";

const RATE = 8000;
const WINDOW = 128;

export class Picture {
  #container;
  #surfer;
  #regions = Regions.create();
  #crop;
  #playhead = Object.assign(document.createElement("div"), { className: "playhead" });
  #drawing = Promise.resolve();
  #latest;

  /** `onCrop` gets [start, end] in seconds when a handle is let go. Without it the crop cannot be moved. */
  constructor(container, { nonce, height, shortest, onCrop }) {
    this.#container = container;
    this.editable = Boolean(onCrop);
    this.shortest = shortest;
    const spectrogram = Spectrogram.create({
      height: 1.5 * height,
      fftSamples: WINDOW,
      fftSize: 4 * WINDOW,
      scale: "linear",
      frequencyMax: RATE / 2,
      autoGain: true,
      rangeDB: 60,
      preEmphasis: 3,
      useWebWorker: false, // it would come from a blob, which the content security policy forbids
    });
    this.#surfer = WaveSurfer.create({
      container,
      height,
      cspNonce: nonce,
      sampleRate: RATE,
      waveColor: getComputedStyle(container).color,
      cursorWidth: 0,
      normalize: true,
      interact: false,
      plugins: [spectrogram, this.#regions],
    });
    this.#regions.on("region-updated", ({ start, end }) => onCrop([start, end]));
    container.append(this.#playhead);
  }

  /** Draw a WAV Blob, or nothing. Clips that were skipped before their turn came are not drawn. */
  show(blob, marks) {
    const turn = (this.#latest = {});
    this.#crop = undefined;
    this.#regions.clearRegions();
    this.#container.hidden = !blob;
    const draw = async () => {
      if (!blob || turn !== this.#latest) return;
      await this.#surfer.loadBlob(blob);
      if (marks && turn === this.#latest) this.#mark(marks);
    };
    return (this.#drawing = this.#drawing.then(draw, draw));
  }

  #mark({ automatic, span }) {
    const fixed = { drag: false, resize: false, color: "transparent" };
    this.#regions.addRegion({ id: "automatic", start: automatic[0], end: automatic[1], ...fixed });
    const handles = { resize: this.editable, minLength: this.shortest };
    this.#crop = this.#regions.addRegion({ id: "crop", start: span[0], end: span[1], ...fixed, ...handles });
  }

  moveCrop([start, end]) {
    this.#crop?.setOptions({ start, end });
  }

  /** Run a line across the stretch that is playing. */
  sweep(start, end, duration) {
    const at = (time) => ({ left: `${(100 * time) / duration}%`, opacity: 1 });
    this.#playhead.animate([at(start), at(end)], 1000 * (end - start));
  }
}
