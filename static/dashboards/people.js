// Blind listening: plays each take as it is dealt, and turns keys into answers.
// One audio element serves every take, since a phone lets only an element that a tap has started play unasked.

const audio = document.getElementById("take");
const trouble = document.getElementById("trouble");
const trial = () => document.getElementById("trial");
let typed = "";

function say(text) {
  trouble.textContent = text;
  trouble.hidden = !text;
}

async function play() {
  audio.src = trial().dataset.sound;
  try {
    await audio.play();
  } catch (error) {
    if (error.name === "NotAllowedError") say("Press “Play again” to hear the take.");
    if (error.name === "NotSupportedError") say("This take could not be played. Try again, or reload the page.");
  }
}

// Nobody can answer before the take has begun, so a key pressed twice never answers the next one.
audio.addEventListener("playing", () => {
  say("");
  trial().querySelector("fieldset")?.removeAttribute("disabled");
});

document.addEventListener("htmx:afterSettle", () => {
  typed = "";
  trial().focus({ preventScroll: true });
  if (trial().dataset.sound) play();
  else audio.pause();
});

for (const failure of ["htmx:sendError", "htmx:responseError"]) {
  document.addEventListener(failure, () => say("Your answer did not arrive. Give it again, or reload the page."));
}

document.addEventListener("click", (event) => {
  if (event.target.closest('[data-key=" "]')) play();
});

/** The character that was typed or, on a keyboard of another script, the one at that place on a Latin one. */
function keyOf(event) {
  if (/^[a-z\d -]$/i.test(event.key)) return event.key.toLowerCase();
  return /^(?:Key|Digit)(.)$/.exec(event.code)?.[1].toLowerCase();
}

document.addEventListener("keydown", (event) => {
  const key = keyOf(event);
  const pressesButton = key === " " && event.target.closest("button, a, summary");
  if (!key || pressesButton || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  const begun = [...trial().querySelectorAll("[data-key]")].filter((each) => each.dataset.key.startsWith(typed + key));
  const chosen = begun.find((each) => each.dataset.key === typed + key);
  typed = begun.length && !chosen ? key : "";
  if (begun.length) event.preventDefault();
  chosen?.click();
});
