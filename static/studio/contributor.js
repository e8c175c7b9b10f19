// On every page that a contributor sees: sends waiting takes, says how that goes, and keeps speakers apart.

import { Outbox } from "./outbox.js";
import { $, counted } from "./page.js";

export const { speaker, study, upload, signedOut } = $("saving").dataset;
export const outbox = new Outbox(upload);
/** This speaker's takes that the server does not have yet, and has not refused. */
export const waiting = () => outbox.takes.filter((take) => take.speaker === speaker && !take.refusal);
export const refused = () => outbox.takes.filter((take) => take.speaker === speaker && take.refusal);

outbox.addEventListener("change", () => {
  const fragile = waiting().some((take) => take.unsafe === "no storage");
  const fate = fragile
    ? "This browser has no room to keep them, so leave the page open until they are sent."
    : "They are kept on this device, and are sent whenever a page of this study is open.";
  $("delayed").hidden = !(outbox.delay && waiting().length);
  $("delayed").textContent = `${outbox.delay} Takes waiting: ${waiting().length}. ${fate}`;
  $("refused").hidden = !refused().length;
  $("refusal").textContent = `${counted(refused().length, "take")} could not be stored. ${refused()[0]?.refusal}`;
});

$("retry").addEventListener("click", () => outbox.retry());
$("rescue").addEventListener("click", () => {
  for (const { audio, fields, id } of refused()) {
    const href = URL.createObjectURL(new Blob([audio], { type: "audio/wav" }));
    Object.assign(document.createElement("a"), { href, download: `${fields.transcript}_${speaker}_${id}.wav` }).click();
  }
});
$("discard").addEventListener("click", () => {
  if (confirm("Discard these takes for good?")) for (const take of refused()) outbox.remove(take);
});

// A tab that the last speaker left open must neither show their takes nor record the next speaker as them.
// Reloading lets the server decide whose page it may be.
const tabs = new BroadcastChannel("speechlab-speakers");
tabs.onmessage = ({ data }) => speaker && data.study === study && data.speaker !== speaker && location.reload();
if (speaker || signedOut) tabs.postMessage({ study, speaker });
addEventListener("pagehide", ({ persisted }) => persisted && (document.body.hidden = true));
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());

if (!isSecureContext && $("insecure")) $("insecure").hidden = false;

/** The takes that were in the outbox when this page opened. */
export const opened = outbox.open();
