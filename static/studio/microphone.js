// Raw samples from a microphone, and plain words for each way in which that fails.

import { gettext } from "./text.js";

const UNPROCESSED = { autoGainControl: false, echoCancellation: false, noiseSuppression: false };
export const OUT_OF_SIGHT = gettext("Recording stopped while this page was out of sight.");
const FAILURES = {
  NotAllowedError: gettext("The microphone is blocked. Tap the icon beside the address, allow the microphone, and try again. You may also have to allow it in your device's settings."),
  NotFoundError: gettext("No microphone was found. Plug one in and try again."),
  NotReadableError: gettext("The microphone is in use or switched off. End any call or other recording, and try again."),
};

/** A failure that has no advice of its own is also reported as an unexpected error, with its details. */
export function explain(error) {
  if (!(error.name in FAILURES)) Promise.reject(error);
  return FAILURES[error.name] ?? gettext("The microphone could not be started. Try again.");
}

export async function microphones() {
  const devices = await navigator.mediaDevices.enumerateDevices();
  return devices.filter(({ kind, deviceId }) => kind === "audioinput" && deviceId);
}

/** A graph at the device's own rate. Firefox throws at any rate but its own, and then that one is used. */
function connect(stream, sampleRate) {
  let context;
  try {
    context = new AudioContext({ sampleRate, latencyHint: "playback" });
    return context.createMediaStreamSource(stream);
  } catch (error) {
    context?.close();
    if (sampleRate) return connect(stream);
    throw error;
  }
}

/**
 * Start a microphone. `onLost` is called once, with the reason, when samples can no longer be trusted: browsers go
 * on delivering zeros after a call, a screen lock or an unplugged headset.
 */
export async function openMicrophone(deviceId, onSamples, onLost) {
  if (navigator.audioSession) navigator.audioSession.type = "play-and-record";
  const chosen = (await microphones()).some((device) => device.deviceId === deviceId);
  const stream = await navigator.mediaDevices.getUserMedia({
    audio: { ...UNPROCESSED, ...(chosen && { deviceId: { exact: deviceId } }) },
  });
  const [track] = stream.getAudioTracks();
  const settings = track.getSettings();
  const closing = new AbortController();
  const undo = (action) => (closing.signal.aborted ? action() : closing.signal.addEventListener("abort", action));
  const close = () => closing.abort();
  undo(() => track.stop());
  try {
    // Only now: opening a Bluetooth microphone changes the rate of the hardware.
    const source = connect(stream, settings.sampleRate || undefined); // WebKit may report 0
    const { context } = source;
    undo(() => context.close());
    await context.audioWorklet.addModule(new URL("capture-worklet.js", import.meta.url));
    const node = new AudioWorkletNode(context, "capture", { channelCount: 1, channelCountMode: "explicit" });
    node.port.onmessage = ({ data }) => closing.signal.aborted || onSamples(data, context.sampleRate);
    source.connect(node).connect(context.destination); // it outputs silence, but Safari runs only what is connected
    undo(() => source.disconnect()); // this reference also keeps the source from being collected
    context.resume();

    const watch = (target, event, reason, happened = () => true) => {
      const lose = () => happened() && (close(), onLost(reason));
      target.addEventListener(event, lose);
      undo(() => target.removeEventListener(event, lose));
    };
    const interrupted = gettext("Something else took the microphone, such as a call.");
    watch(track, "ended", gettext("The microphone was disconnected."));
    watch(track, "mute", interrupted);
    watch(context, "statechange", interrupted, () => context.state !== "running");
    watch(document, "visibilitychange", OUT_OF_SIGHT, () => document.hidden);

    // The ids would identify the device across studies.
    const plain = ([name, value]) => !name.endsWith("Id") && typeof value !== "object";
    const reported = Object.fromEntries(Object.entries(settings).filter(plain));
    const capture = { ...reported, contextRate: context.sampleRate, userAgent: navigator.userAgent };
    return { close, capture, label: track.label, deviceId: settings.deviceId };
  } catch (error) {
    close();
    throw error;
  }
}

/** Mono 16-bit WAV. */
export function toWav(samples, rate) {
  const HEADER = 44;
  const view = new DataView(new ArrayBuffer(HEADER + 2 * samples.length));
  const text = (at, letters) => [...letters].forEach((letter, i) => view.setUint8(at + i, letter.charCodeAt(0)));
  text(0, "RIFF");
  view.setUint32(4, view.byteLength - 8, true);
  text(8, "WAVEfmt ");
  view.setUint32(16, 16, true); // the size of the format chunk
  view.setUint16(20, 1, true); // PCM
  view.setUint16(22, 1, true); // channels
  view.setUint32(24, rate, true);
  view.setUint32(28, 2 * rate, true); // bytes a second
  view.setUint16(32, 2, true); // bytes a sample
  view.setUint16(34, 16, true); // bits a sample
  text(36, "data");
  view.setUint32(40, 2 * samples.length, true);
  samples.forEach((x, i) => view.setInt16(HEADER + 2 * i, Math.round(32767 * Math.max(-1, Math.min(1, x))), true));
  return view.buffer;
}
