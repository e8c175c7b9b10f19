// Tells the server this browser's time zone. A page that names another in data-shown-in is loaded again.

const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
const cookie = `time-zone=${zone}`;
const stored = () => document.cookie.split("; ").includes(cookie);

if (zone && !stored()) {
  document.cookie = `${cookie}; path=/; max-age=31536000; samesite=lax`;
  const script = document.querySelector("script[data-shown-in]");
  if (script && script.dataset.shownIn !== zone && stored()) location.reload();
}
