import js from "@eslint/js";
import globals from "globals";

const PAGE = "src/vidspan/web/page";
const STATEMENTS = "Program > [type=/Statement$/]";

export default [
  js.configs.recommended,
  {
    languageOptions: { globals: globals.browser },
    rules: { eqeqeq: "error", "no-sequences": "error", "prefer-const": "error" },
  },
  {
    // `npm run lint` also imports these where there is no page, so none may touch one as it loads.
    files: [`${PAGE}/*.js`],
    ignores: [`${PAGE}/main.js`],
    rules: {
      "no-restricted-syntax": [
        "error",
        { selector: STATEMENTS, message: "Importing must do nothing. Have main.js call this." },
      ],
    },
  },
];
