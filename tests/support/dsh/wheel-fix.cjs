// The web page of DSH 0.2.1rc2 fails with no plugin at all: its wheel holds this package where Node does not look.
const { registerHooks } = require("node:module");

const LOST = "@deepseek-ai/dsh-host-directory-picker";
const PACKAGES = "file:///snapshot/node/node_modules/@deepseek-ai/dsh/node_modules";
const found = { url: `${PACKAGES}/${LOST}-browse/node_modules/${LOST}/lib/index.js`, format: "module" };

registerHooks({
  resolve: (name, context, next) => (name === LOST ? { ...found, shortCircuit: true } : next(name, context)),
});
