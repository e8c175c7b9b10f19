// Prints the one part of the page that a button names in `data-print`.

document.addEventListener("click", ({ target }) => {
  const id = target.closest("[data-print]")?.dataset.print;
  if (!id) return;
  for (const part of document.querySelectorAll(".chosen")) part.classList.remove("chosen");
  document.getElementById(id).classList.add("chosen");
  print();
});
