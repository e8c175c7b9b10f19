// Loaded before any other script, and written in ES5 so that every browser can run it. It says so when a browser
// cannot record, and shows any error that nothing else caught.

(function () {
  var FOREIGN_ERROR = "Script error."; // all that is told of a script which an app or an extension put in
  var parsed = false;
  var pending = [];

  function show(id, detail) {
    if (!parsed) return pending.push([id, detail]);
    var notice = document.getElementById(id);
    if (notice) notice.hidden = false;
    if (detail) document.getElementById("fault-detail").textContent = detail;
  }

  function refuse(id) {
    document.documentElement.setAttribute("data-unable", id);
    show(id);
  }

  // Of what the scripts need, Safari added audio worklets last (14.1), and Chrome optional chaining (80). Syntax
  // cannot be tested without eval, so DecompressionStream stands in for it: Chrome 80 added that too.
  var oldChrome = /Chrome\//.test(navigator.userAgent) && !window.DecompressionStream;
  var canRecord = navigator.mediaDevices && navigator.mediaDevices.getUserMedia && window.AudioWorkletNode;
  if (window.isSecureContext === false) refuse("insecure");
  else if (oldChrome || !canRecord || !window.Promise.allSettled) refuse("too-old");

  // In the capturing phase, a script that fails to load is reported too.
  window.addEventListener("error", function (event) {
    if (event.target.tagName === "SCRIPT") show("fault", event.target.src);
    else if (event.message && event.message !== FOREIGN_ERROR) show("fault", event.message);
  }, true);
  window.addEventListener("unhandledrejection", function (event) {
    show("fault", String(event.reason));
  });
  document.addEventListener("DOMContentLoaded", function () {
    parsed = true;
    pending.forEach(function (notice) {
      show(notice[0], notice[1]);
    });
  });
})();
