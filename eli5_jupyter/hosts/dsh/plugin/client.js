// An `apply` that throws, or waits for a service, breaks DSH's entire page, so this one only imports the bundle.
window.__ModuleLoader__.load({
  id: "eli5-jupyter-dsh",
  factory: (require) => ({
    apply(ctx) {
      import(new URL("eli5/static/dsh.js", document.baseURI).href)
        .then(({ start }) => start(ctx, require("react")))
        .catch((error) => console.error("ELI5 did not start.", error));
    },
  }),
});
