const js = require('@eslint/js');
const globals = require('globals');

const emscripten = ['autoAddDeps', 'HEAPU8', 'LibraryManager', 'makeDynCall', 'mergeInto', 'Tickwire', 'UTF8ToString'];

module.exports = [
  js.configs.recommended,
  { files: ['run.js', 'eslint.config.js'], languageOptions: { sourceType: 'commonjs', globals: globals.node } },
  { files: ['page.js'], languageOptions: { sourceType: 'script', globals: globals.browser } },
  {
    files: ['jslib.copy.js'],
    languageOptions: {
      ecmaVersion: 5,
      sourceType: 'script',
      globals: { ...globals.browser, ...Object.fromEntries(emscripten.map((it) => [it, false])), Uint8Array: false },
    },
    // makeDynCall names it in a string.
    rules: { 'no-unused-vars': ['error', { argsIgnorePattern: '^callback$' }] },
  },
];
