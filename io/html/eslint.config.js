import js from "@eslint/js";

const markupSinks = ["innerHTML", "outerHTML", "insertAdjacentHTML"];

export default [
  js.configs.recommended,
  {
    rules: {
      eqeqeq: "error",
      "no-eval": "error",
      "no-var": "error",
      "prefer-const": "error",
      "no-undef": "off", // tsc checks this, and knows the browser's names
      "no-restricted-properties": [
        "error",
        ...markupSinks.map((property) => ({ property, message: "Text from a trace must stay text: use dom.js." })),
      ],
    },
  },
];
