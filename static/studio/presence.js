// On a borrowed device, keeps the cookie which shows that the same person is still there. Every page drops it as it
// goes, and the next puts it back, unless Back or another tab led there. Without it, the server asks who is there.
// This is no module, so that it runs before anything private is drawn.

(() => {
  const RENEW_AFTER = 30_000; // ms
  const LOOK_EVERY = 5000;
  const BACK_OR_FORWARD = 2; // the newer PerformanceNavigationTiming needs Safari 15
  const { cookie, proof, arriving, seconds, address } = JSON.parse(document.getElementById("presence").textContent);
  const secure = location.protocol === "https:" ? "; secure" : "";
  const keep = (value) => (document.cookie = `${cookie}=${value}; path=/; samesite=lax${secure}${value ? "" : "; max-age=0"}`);
  let gone = false;
  let active = Date.now();
  let renewed = active;

  function leave() {
    gone = true;
    keep("");
  }

  /** A phone may close a tab without telling it, so each tab also remembers whose it is. */
  function isSameTab() {
    try {
      if (arriving) sessionStorage.setItem(cookie, address);
      return sessionStorage.getItem(cookie) === address;
    } catch {
      return true; // some apps' built-in browsers have no storage
    }
  }

  function ask() {
    leave();
    location.reload();
  }

  function checkIdle() {
    if (!gone && Date.now() - active > 1000 * seconds) ask();
  }

  async function noteActivity() {
    checkIdle();
    active = Date.now();
    if (gone || active - renewed < RENEW_AFTER) return;
    renewed = active;
    const answer = await fetch(address)
      .then((response) => response.ok && response.json())
      .catch(() => null);
    if (answer && !gone) keep(answer.proof);
  }

  // eslint-disable-next-line no-restricted-properties -- the rule means window.navigation
  if (performance.navigation.type === BACK_OR_FORWARD || !isSameTab()) {
    document.documentElement.hidden = true;
    return ask();
  }
  keep(proof);
  addEventListener("pagehide", leave);
  for (const type of ["pointerdown", "keydown", "spoke"]) addEventListener(type, noteActivity);
  setInterval(checkIdle, LOOK_EVERY);
})();
