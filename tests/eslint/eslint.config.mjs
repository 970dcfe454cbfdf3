import js from "@eslint/js";
import globals from "globals";

export default [js.configs.recommended, {
  files: ["*.js"],
  languageOptions: {sourceType: "script", globals: globals.browser},
  rules: {
    // The converter writes the call of showReport() into the page.
    "no-unused-vars": ["error", {varsIgnorePattern: "^showReport$"}],
    // As in `onkeydown = ...`.
    "no-global-assign": "off",
  },
}];
