// ESLint's settings for all JavaScript in the repository. scripts/lint says where its modules are.
'use strict';

const js = require('@eslint/js');
const globals = require('globals');

module.exports = [
  js.configs.recommended,
  {
    linterOptions: {reportUnusedDisableDirectives: 'error'},
    rules: {
      eqeqeq: 'error',
      'max-len': ['error', {code: 110, ignorePattern: "'M[^']+',$"}],
      'no-eval': 'error',
      'no-shadow': 'error',
      'no-var': 'error',
      'prefer-const': 'error',
    },
  },
  {
    files: ['src/**'],
    languageOptions: {globals: globals.browser},
    rules: {
      'no-console': 'error',
      'no-restricted-properties': [
        'error',
        ...['innerHTML', 'outerHTML', 'insertAdjacentHTML'].map((property) => ({
          property,
          message: "Users' text must stay text.",
        })),
      ],
    },
  },
  {files: ['tests/**'], languageOptions: {sourceType: 'commonjs', globals: globals.node}},
  {files: ['tests/e2e/chakram/**'], languageOptions: {globals: globals.mocha}, rules: {'max-len': 'off'}},
  // These hand functions to the page.
  {files: ['tests/e2e/explorer/**'], languageOptions: {globals: globals.browser}},
];
