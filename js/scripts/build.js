/**
 * Build eli5_jupyter/static. With `--bundles`, skip the JupyterLab plugin.
 * If an entry point fails, its previous output is kept, the others are built, and the assets are stale.
 */

import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { experiments } from "@rspack/core";
import { build } from "esbuild";
import { ASSETS, HASH_FILE, hashSources, listFiles, ROOT } from "./sources.js";

const BUNDLES = {
  panel: "src/panel/index.ts",
  setup: "src/panel/setup/index.tsx",
  diff: "src/panel/diff.ts",
  "messages-zh": "src/panel/messages/zh.ts",
  diagram: "src/render/diagram/index.ts",
  maths: "src/render/maths.ts",
  colours: "src/render/syntax-highlight.ts",
  "widget-loader": "src/hosts/widget/loader.ts",
  widget: "src/hosts/widget/index.ts",
  dsh: "src/hosts/dsh/index.ts",
};
// JupyterLab provides the packages of these scopes at run time.
const SHARED_SCOPES = ["@jupyterlab", "@lumino", "@codemirror"];
// The first versions with `Selection.getComposedRanges`.
const BROWSER_TARGETS = ["chrome137", "firefox142", "safari17.4"];
const STAGING_DIRECTORY = join(ROOT, "build");
const hash = hashSources();
const bundledFiles = new Set();

const readJson = (...path) => JSON.parse(readFileSync(join(...path), "utf8"));
const writeJson = (path, value) => writeFileSync(path, `${JSON.stringify(value, null, 2)}\n`);

/** An esbuild plugin that imports a stylesheet as minified text. */
const cssAsText = {
  name: "css-as-text",
  setup(builder) {
    builder.onLoad({ filter: /\.css$/ }, async ({ path }) => {
      const options = { bundle: true, minify: true, write: false, loader: { ".woff2": "dataurl" } };
      const { outputFiles } = await build({ entryPoints: [path], target: BROWSER_TARGETS, ...options });
      return { contents: outputFiles[0].text, loader: "text" };
    });
  },
};

/** Bundle `entry`, and return the external packages that the output imports. */
async function bundleEntry(entry, options) {
  const { metafile } = await build({
    absWorkingDir: ROOT,
    entryPoints: [entry],
    bundle: true,
    minifyIdentifiers: true,
    minifySyntax: true,
    minifyWhitespace: true,
    metafile: true,
    format: "esm",
    target: BROWSER_TARGETS,
    charset: "utf8",
    alias: { dompurify: "dompurify/purify.min.js" },
    define: { ELI5_BUILD: JSON.stringify(hash.slice(0, 12)) },
    plugins: [cssAsText],
    logLevel: "warning",
    ...options,
  });
  for (const file of Object.keys(metafile.inputs)) bundledFiles.add(file);
  const imports = Object.values(metafile.outputs).flatMap((output) => output.imports);
  return imports.filter(({ external }) => external).map(({ path }) => path);
}

async function buildBundle(id, entry) {
  const outfile = join(ASSETS, "static", `${id}.js`);
  await bundleEntry(entry, { outfile });
  if (id !== "panel") return;
  // The first answer waits for this bundle, and SWC makes esbuild's output 2% smaller.
  const options = { module: true, ecma: 2022, compress: { passes: 2 }, mangle: true };
  writeFileSync(outfile, (await experiments.swc.minify(readFileSync(outfile, "utf8"), options)).code);
}

/** Require the installed minor version of a JupyterLab package, and the installed major version of others. */
function describeSharedPackage(name) {
  const [major, minor] = readJson(ROOT, "node_modules", name, "package.json").version.split(".");
  const requiredVersion = `^${major}.${name.startsWith("@jupyterlab/") ? minor : 0}.0`;
  return [name, { bundled: false, singleton: true, requiredVersion }];
}

async function buildPlugin() {
  const [source, output] = [join(STAGING_DIRECTORY, "plugin"), join(STAGING_DIRECTORY, "labextension")];
  rmSync(STAGING_DIRECTORY, { recursive: true, force: true });
  const sharedPackages = await bundleEntry("src/hosts/lab/index.ts", {
    outdir: source,
    external: SHARED_SCOPES.map((scope) => `${scope}/*`),
    splitting: true,
    // JupyterLab's builder needs the `webpack*` magic comments, and minifies whitespace itself.
    minifyWhitespace: false,
  });
  const { name, version, description, license } = readJson(ROOT, "package.json");
  writeJson(join(source, "package.json"), {
    ...{ name, version, description, license, main: "index.js" },
    jupyterlab: {
      extension: true,
      schemaDir: "schema",
      outputDir: "../labextension",
      sharedPackages: Object.fromEntries(sharedPackages.map(describeSharedPackage)),
    },
  });
  cpSync(join(ROOT, "schema"), join(source, "schema"), { recursive: true });
  const builder = join(ROOT, "node_modules/@jupyter/builder/lib/build-labextension.js");
  const core = join(ROOT, "node_modules/@jupyterlab/core-meta/core.package.json");
  execFileSync(process.execPath, [builder, "--core-package-file", core, source], { encoding: "utf8" });

  // Copy before deleting stale files, so that a running server always has a complete plugin.
  cpSync(output, ASSETS, { recursive: true });
  const currentFiles = new Set([
    ...listFiles(output),
    ...Object.keys(BUNDLES).map((id) => `static/${id}.js`),
  ]);
  for (const file of listFiles(ASSETS)) if (!currentFiles.has(file)) rmSync(join(ASSETS, file));
  writeJson(join(ASSETS, "install.json"), { packageManager: "python", packageName: name });
}

/** Write the licenses of the bundled packages in the format that Help > Licenses reads. */
function writeLicenses() {
  const packageDirectories = [...bundledFiles].flatMap(
    (file) => file.match(/^.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? [],
  );
  const packages = [...new Set(packageDirectories)].sort().map((directory) => {
    const { name, version, license } = readJson(ROOT, directory, "package.json");
    const file = readdirSync(join(ROOT, directory)).find((entry) => /^licen[cs]e/i.test(entry));
    const extractedText = file ? readFileSync(join(ROOT, directory, file), "utf8") : "";
    return { name, versionInfo: version, licenseId: license, extractedText };
  });
  writeJson(join(ASSETS, "static/third-party-licenses.json"), { packages });
}

const includesPlugin = !process.argv.includes("--bundles");
mkdirSync(join(ASSETS, "static"), { recursive: true });
rmSync(join(ASSETS, HASH_FILE), { force: true });
const results = await Promise.allSettled([
  ...Object.entries(BUNDLES).map(([id, entry]) => buildBundle(id, entry)),
  ...(includesPlugin ? [buildPlugin()] : []),
]);
const failures = results.filter(({ status }) => status === "rejected");
// esbuild has already logged its own errors.
for (const { reason } of failures) if (!reason.errors) console.error(reason.message);
if (failures.length) {
  console.error(`${failures.length} of ${results.length} entries failed; the others were built.`);
  process.exitCode = 1;
} else if (includesPlugin) {
  writeLicenses();
  writeFileSync(join(ASSETS, HASH_FILE), `${hash}\n`);
}
