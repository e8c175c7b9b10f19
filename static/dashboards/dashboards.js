// Asks before a [data-confirm] button acts, and lets a [data-field] button put its value in that field.

document.addEventListener(
  "submit",
  (event) => {
    const question = event.submitter?.dataset.confirm;
    if (question && !confirm(question)) event.preventDefault();
  },
  { capture: true },
);

document.addEventListener("click", ({ target }) => {
  const button = target.closest("button[data-field]");
  if (!button) return;
  const field = button.form.elements[button.dataset.field];
  field.value = button.value;
  field.dispatchEvent(new Event("input", { bubbles: true }));
  field.focus();
});
