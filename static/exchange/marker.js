// Marking the word, speaker and take in one file's name writes the pattern, and shows what it would find.

const marker = document.getElementById("marker");
if (marker) start(marker, document.getElementById("id_pattern"));

function start(root, pattern) {
  const characters = [...root.dataset.example];
  const counts = root.querySelector(".counts");
  let marks = {};
  let begun = null; // The role whose first character was the last one pressed.
  let request = null;

  const buttons = characters.map((character, place) => {
    const button = Object.assign(document.createElement("button"), { type: "button", textContent: character });
    button.disabled = character === "/";
    button.addEventListener("click", () => press(place));
    return button;
  });
  root.querySelector(".characters").append(...buttons);
  root.querySelector("[data-clear]").addEventListener("click", () => {
    [marks, begun, pattern.value] = [{}, null, ""];
    request?.abort();
    counts.replaceChildren();
    draw();
  });
  pattern.addEventListener("input", () => {
    [marks, begun] = [{}, null];
    draw();
    count({ pattern: pattern.value });
  });
  draw();
  root.hidden = false;

  function press(place) {
    const role = root.querySelector("[name=marking]:checked").value;
    const ends = begun === role && place >= marks[role][0];
    marks[role] = ends ? [marks[role][0], place + 1] : [place, endOfRun(place)];
    begun = ends ? null : role;
    const [first, end] = marks[role];
    for (const [other, span] of Object.entries(marks)) {
      if (other === role || span[1] <= first || span[0] >= end) continue;
      if (span[0] < first) span[1] = first;
      else if (span[1] > end) span[0] = end;
      else delete marks[other];
    }
    draw();
    const spans = Object.entries(marks).map(([name, span]) => [name, span.join("-")]);
    count(Object.fromEntries(spans));
  }

  // Until its last character is pressed, a mark runs to the end of the letters or figures.
  function endOfRun(place) {
    const alike = /\p{N}/u.test(characters[place]) ? /\p{N}/u : /[\p{L}\p{M}]/u;
    const end = characters.findIndex((character, index) => index > place && !alike.test(character));
    return end < 0 ? characters.length : end;
  }

  function draw() {
    buttons.forEach((button, place) => {
      const role = Object.keys(marks).find((name) => marks[name][0] <= place && place < marks[name][1]);
      button.className = role ?? "";
      button.dataset.label = role && marks[role][0] === place ? role[0].toUpperCase() : "";
      button.ariaLabel = [characters[place].trim() || "space", role].filter(Boolean).join(", ");
    });
  }

  async function count(query) {
    request?.abort();
    const { signal } = (request = new AbortController());
    try {
      const answer = await (await fetch(`${root.dataset.url}?${new URLSearchParams(query)}`, { signal })).json();
      if (!("pattern" in query)) pattern.value = answer.pattern;
      counts.innerHTML = answer.html;
    } catch {
      if (!signal.aborted) counts.textContent = "The files could not be counted. Preview again to see them.";
    }
  }
}
