// The recorder's keyboard shortcuts, and its push-to-talk button.

import { $, say } from "./page.js";

const KEYS = { s: "skip", p: "replay", r: "redo", t: "manual" };
const TAP = 300; // ms; a shorter press of the talk button leaves it on until the next

/** `ready` says whether the booth is listening. */
export function bindKeys(booth, ready) {
  const pressed = () => $("talk").getAttribute("aria-pressed") === "true";
  let pressedAt;

  function press({ timeStamp }) {
    if (!ready() || $("talk").disabled) return;
    if (pressed()) return booth.detector.release();
    pressedAt = timeStamp;
    $("talk").setAttribute("aria-pressed", "true");
    say("hint");
    booth.detector.press();
  }

  function release({ timeStamp }) {
    if (pressed() && timeStamp - pressedAt > TAP) booth.detector?.release();
  }

  $("talk").addEventListener("pointerdown", (event) => {
    event.currentTarget.setPointerCapture(event.pointerId);
    press(event);
  });
  $("talk").addEventListener("lostpointercapture", release);
  $("talk").addEventListener("contextmenu", (event) => event.preventDefault());
  $("talk").addEventListener("click", (event) => event.detail || press(event)); // Enter, or a screen reader

  for (const type of ["keydown", "keyup"]) {
    document.addEventListener(type, (event) => {
      if (!ready() || event.ctrlKey || event.metaKey || event.altKey || event.target.matches("select")) return;
      const fresh = type === "keydown" && !event.repeat;
      // On a keyboard without Latin letters, the key in the same place serves.
      const letter = (/^[a-z]$/i.test(event.key) ? event.key : event.code.replace("Key", "")).toLowerCase();
      if (fresh && letter in KEYS) {
        $("stage").focus({ preventScroll: true });
        $(KEYS[letter]).click();
      }
      if (event.key !== " " || event.target.matches("button:not(#talk):not(#pause), input, summary")) return;
      event.preventDefault();
      const pauses = !$("manual").checked || $("stage").dataset.state === "paused" || event.target === $("pause");
      if (pauses) return fresh && $("pause").click();
      if (fresh) press(event);
      if (type === "keyup") release(event);
    });
  }
}
