import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["**/vendor/", ".venv/", "data/"] },
  js.configs.recommended,
  { files: ["static/**"], languageOptions: { globals: { ...globals.browser, ...globals.audioWorklet } } },
  { ignores: ["static/**"], languageOptions: { globals: globals.node } },
];
