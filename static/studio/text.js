// Texts in the contributor's language, which the server puts in the page. Without them, as on owners' pages, English.

const PLURAL_PERIOD = 100;
const { texts = {}, pluralForms } = JSON.parse(document.getElementById("texts")?.textContent ?? "{}");

const interpolate = (text, values) =>
  values ? text.replace(/%(?:\((\w+)\)s|%)/g, (_, name) => (name ? values[name] : "%")) : text;

export function gettext(english, values) {
  return interpolate(texts[english]?.[0] || english, values);
}

/** The text may name the number as `%(count)s`. */
export function ngettext(singular, plural, count) {
  const form = pluralForms?.[Math.min(count, PLURAL_PERIOD + (count % PLURAL_PERIOD))];
  return interpolate(texts[singular]?.[form] || (count === 1 ? singular : plural), { count });
}
