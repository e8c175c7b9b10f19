// Drops the second click of a double click on a button that sends a form, or on one marked data-once.
// By then the first may have put something else under the pointer, such as the next clip's Accept.

document.addEventListener(
  "click",
  (event) => {
    const button = event.detail > 1 && event.target.closest("button, input, [data-once]");
    if (button && ((button.type === "submit" && button.form) || "once" in button.dataset)) {
      event.preventDefault();
      event.stopImmediatePropagation();
    }
  },
  { capture: true },
);
