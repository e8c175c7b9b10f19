import { createRequire } from "node:module";

import js from "@eslint/js";
import globals from "globals";

const compatibility = createRequire(import.meta.url)("@mdn/browser-compat-data");

// Contributors' pages must work on iOS 14.5 and in Chrome 80. What those lack comes from MDN's tables.
const OLDEST = { safari_ios: 14.5, chrome: 80, chrome_android: 80 };
const CONTRIBUTORS = ["static/studio/*.js", "static/js/*.js", "static/common/{double-click,time-zone}.js"];
const INTERFACES = `AbortController AbortSignal AudioBuffer AudioContext AudioWorkletNode BaseAudioContext Blob Crypto
  Document Element Event EventTarget FormData History HTMLElement HTMLFormElement HTMLImageElement
  IDBFactory IDBTransaction MediaDevices MediaStreamTrack Navigator Node PromiseRejectionEvent Response SubmitEvent URL
  URLSearchParams Window`.split(/\s+/);
// Each of these is looked for before it is used.
const OPTIONAL = ["audioSession", "DecompressionStream", "outputLatency", "storage", "wakeLock"];

function isOldEnough({ __compat: feature }) {
  return Object.entries(OLDEST).every(([browser, oldest]) =>
    [feature?.support[browser] ?? []].flat().some((support) => {
      const plain = !(support.prefix || support.alternative_name || support.flags);
      return plain && parseFloat(String(support.version_added).replace("≤", "")) <= oldest;
    }),
  );
}

/** The names that are too new wherever they occur among these features. */
function tooNew(features) {
  const named = features.map(([name, feature]) => [name.replace(/_static$/, ""), feature]);
  const old = new Set([...named.filter(([, feature]) => isOldEnough(feature)).map(([name]) => name), ...OPTIONAL]);
  return [...new Set(named.map(([name]) => name))].filter((name) => /^[a-z\d]+$/i.test(name) && !old.has(name));
}

const { api, javascript } = compatibility;
// The helpers of iterators have everyday names, such as `take`, so they cannot be told from a program's own.
const builtins = Object.entries(javascript.builtins).filter(([name]) => name !== "Iterator");
const owners = [...INTERFACES.map((name) => api[name]), ...builtins.map(([, builtin]) => builtin)];
const message = "iOS 14.5 or Chrome 80 lacks this.";
const newGlobals = tooNew([api, api.Window, javascript.builtins].flatMap(Object.entries));
const newMembers = tooNew(owners.flatMap(Object.entries));
// The parser is set to ES2022 for class fields, which both have. They lack the rest of ES2021 and ES2022.
const NEW_SYNTAX = [
  "MethodDefinition > PrivateIdentifier.key",
  "PropertyDefinition[static=true] > PrivateIdentifier.key",
  "StaticBlock",
  "BinaryExpression > PrivateIdentifier.left",
  "AssignmentExpression[operator=/^(\\?\\?|\\|\\||&&)=$/]",
  "AwaitExpression:not(:function AwaitExpression)",
  "ForOfStatement[await=true]:not(:function ForOfStatement)",
  "ChainExpression MemberExpression[optional=true] > PrivateIdentifier.property",
  "Literal[regex.pattern=/\\(\\?<[=!]/]",
  "Literal[regex.flags=/d/]",
  "CallExpression[callee.property.name='addEventListener'] > ObjectExpression > Property[key.name='signal']",
];

export default [
  { ignores: ["**/vendor/", ".venv/", "data/"] },
  js.configs.recommended,
  { files: ["static/**", "examples/**", "tests/browser/*.js"], languageOptions: { globals: { ...globals.browser, ...globals.audioWorklet } } },
  { ignores: ["static/**"], languageOptions: { globals: globals.node } },
  {
    files: CONTRIBUTORS,
    languageOptions: { ecmaVersion: 2022 },
    rules: {
      "no-restricted-globals": ["error", ...newGlobals.map((name) => ({ name, message }))],
      "no-restricted-properties": ["error", ...newMembers.map((property) => ({ property, message }))],
      "no-restricted-syntax": ["error", ...NEW_SYNTAX.map((selector) => ({ selector, message }))],
    },
  },
  // This one tells older browsers that they are too old, so they must be able to read it.
  { files: ["static/studio/gate.js"], languageOptions: { ecmaVersion: 5, sourceType: "script" } },
];
