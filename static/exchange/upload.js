// Sends whatever was chosen or dropped as one file, so that a folder keeps its paths.

const form = document.querySelector("#upload");
const zone = form?.querySelector(".drop");
let busy = false;

if (zone) {
  zone.addEventListener("change", ({ target }) => {
    const chosen = [...target.files].map((file) => ({ name: file.webkitRelativePath || file.name, input: file }));
    target.value = "";
    upload(async () => chosen);
  });
  // The whole page takes the drop: beside the zone, the browser would leave to open the file.
  document.addEventListener("dragover", (event) => {
    event.preventDefault();
    zone.classList.add("over");
  });
  document.addEventListener("dragleave", () => zone.classList.remove("over"));
  document.addEventListener("drop", (event) => {
    event.preventDefault();
    zone.classList.remove("over");
    const entries = [...event.dataTransfer.items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
    upload(() => filesUnder(entries));
  });
  // Enter in the title would otherwise press the form's only button, which downloads FSDD.
  form.elements.title?.addEventListener("keydown", (event) => event.key === "Enter" && event.preventDefault());
}

async function filesUnder(entries, found = []) {
  for (const entry of entries) {
    if (entry.isFile) {
      const input = await new Promise((resolve, reject) => entry.file(resolve, reject));
      found.push({ name: entry.fullPath.slice(1), input });
      continue;
    }
    const reader = entry.createReader();
    let page; // A reader gives at most 100 entries a call.
    while ((page = await new Promise((resolve, reject) => reader.readEntries(resolve, reject))).length) {
      await filesUnder(page, found);
    }
  }
  return found;
}

async function upload(gather) {
  if (busy) return;
  show("Reading the files…");
  try {
    const files = (await gather()).filter(({ name }) => !/(^|\/)\./.test(name));
    if (!files.length) throw new Error("There are no files in that.");
    const megabytes = (bytes) => `${Math.ceil(bytes / 2 ** 20).toLocaleString()} MB`;
    const size = files.reduce((sum, { input }) => sum + input.size, 0);
    if (size > zone.dataset.largest) {
      throw new Error(
        `That is ${megabytes(size)}, and the limit here is ${megabytes(zone.dataset.largest)}. ` +
          "Send it in parts, or use the import_corpus command.",
      );
    }
    const body = new FormData(form);
    body.set("files", await asOneFile(files));
    const address = await send(body, (share) => show(`Uploading ${megabytes(size)}…`, share));
    show("");
    location.assign(address);
  } catch (error) {
    show("");
    Object.assign(zone.querySelector("[role=alert]"), { hidden: false, textContent: error.message });
  }
}

async function asOneFile(files) {
  const [top, ...below] = files[0].name.split("/");
  if (files.length === 1 && !below.length) return files[0].input;
  const { downloadZip } = await import(zone.dataset.zip);
  return new File([await downloadZip(files).blob()], `${below.length ? top : `${files.length} files`}.zip`);
}

// Resolves with the address of the preview. `fetch` cannot report an upload's progress.
function send(body, progress) {
  return new Promise((resolve, reject) => {
    const request = Object.assign(new XMLHttpRequest(), { responseType: "json" });
    const fail = (cause) => reject(new Error(request.response?.error ?? `${cause} Nothing was imported.`));
    request.upload.onprogress = ({ loaded, total }) => progress(loaded / total);
    request.onerror = () => fail("The connection broke.");
    request.onload = () =>
      request.response?.next ? resolve(request.response.next) : fail("The server refused it. Reload and try again.");
    request.open("POST", form.action);
    request.setRequestHeader("Accept", "application/json");
    request.send(body);
  });
}

function show(status, share) {
  busy = Boolean(status);
  const bar = zone.querySelector("progress");
  bar.hidden = !busy;
  if (share === undefined) bar.removeAttribute("value");
  else bar.value = share;
  const line = zone.querySelector("[role=status]");
  if (line.textContent !== status) line.textContent = status;
  zone.querySelector("[role=alert]").hidden = true;
  for (const input of zone.querySelectorAll("input")) input.disabled = busy;
}
