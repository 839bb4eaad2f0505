import { useLayoutEffect, useState } from "preact/hooks";
import type { Bundle } from "../../host";
import { useEnvironment } from "./environment";

const loadedModules = new Map<Bundle, unknown>();

/** Load `bundle` if `isRequired`, and rerender when it has loaded or failed. */
export function useBundle<Module>(bundle: Bundle, isRequired = true) {
  const { host } = useEnvironment();
  const [status, setStatus] = useState<"loading" | "loaded" | "failed">("loading");
  const module = loadedModules.get(bundle) as Module | undefined;
  const shouldLoad = isRequired && !module && status === "loading";
  useLayoutEffect(() => {
    if (!shouldLoad) return;
    host.load(bundle).then(
      (loadedModule) => {
        loadedModules.set(bundle, loadedModule);
        setStatus("loaded");
      },
      () => setStatus("failed"),
    );
  }, [shouldLoad]);
  return { module, isLoading: shouldLoad, retry: () => setStatus("loading") };
}
