// On every page that a contributor sees: sends waiting takes, says how that goes, and keeps speakers apart.

import { NEW_TERMS, NO_ROOM, Outbox } from "./outbox.js";
import { $, element, withStorage } from "./page.js";
import { gettext, ngettext } from "./text.js";

const ANNOUNCEMENT = "speechlab-speaker";
const REFUSALS = {
  [NEW_TERMS]: gettext("The terms have changed. Please read them before you record more."),
  [NO_ROOM]: gettext("You have stored as much as this study allows. Delete some takes to make room."),
};

export const { speaker, study, upload, signedOut } = $("saving").dataset;
export const outbox = new Outbox(upload);
/** This speaker's takes that the server does not have yet, and has not refused. */
export const waiting = () => outbox.takes.filter((take) => take.speaker === speaker && !take.refusal);
export const refused = () => outbox.takes.filter((take) => take.speaker === speaker && take.refusal);

outbox.addEventListener("change", () => {
  const [first] = refused();
  $("no-storage").hidden = !(speaker && outbox.storageFailed);
  $("delayed").hidden = !(outbox.delayed && waiting().length);
  $("kept").hidden = outbox.storageFailed;
  $("refused").hidden = !first;
  if (!first) return;
  const count = refused().length;
  const summary = ngettext("%(count)s take could not be stored.", "%(count)s takes could not be stored.", count);
  $("refusal").textContent = `${summary} ${REFUSALS[first.refusal] ?? ""}`;
  $("refusal-detail").textContent = first.error;
});

$("retry").addEventListener("click", () => outbox.retry());
$("rescue").addEventListener("click", () => {
  for (const { audio, fields, id } of refused()) {
    const href = URL.createObjectURL(new Blob([audio], { type: "audio/wav" }));
    element("a", { href, download: `${fields.transcript}_${speaker}_${id}.wav` }).click();
  }
});
$("discard").addEventListener("click", () => {
  if (confirm(gettext("Delete for good?"))) for (const take of refused()) outbox.remove(take);
});

// A tab that the last speaker left open must neither show their takes nor record the next speaker as them.
// Reloading lets the server decide whose page it may be.
addEventListener("storage", ({ key, newValue }) => {
  const other = key === ANNOUNCEMENT && JSON.parse(newValue);
  if (speaker && other && other.study === study && other.speaker !== speaker) location.reload();
});
if (speaker || signedOut) {
  withStorage((storage) => {
    storage.setItem(ANNOUNCEMENT, JSON.stringify({ study, speaker }));
    storage.removeItem(ANNOUNCEMENT);
  });
}
addEventListener("pagehide", ({ persisted }) => persisted && (document.body.hidden = true));
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());

// A change of language adds no entry to the history.
$("languages").addEventListener("click", (event) => {
  const link = event.target.closest("a");
  if (!link) return;
  event.preventDefault();
  location.replace(link.href);
});

/** The takes that were in the outbox when this page opened. */
export const opened = outbox.open();
