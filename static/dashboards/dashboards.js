// Asks before a [data-confirm] button acts, and keeps a double click from starting a run twice.

document.addEventListener("submit", (event) => {
  const { target: form, submitter } = event;
  const question = submitter?.dataset.confirm;
  if ("sent" in form.dataset || (question && !confirm(question))) return event.preventDefault();
  if (form.method === "post") form.dataset.sent = "";
});

addEventListener("pageshow", () => {
  for (const form of document.forms) delete form.dataset.sent;
});
