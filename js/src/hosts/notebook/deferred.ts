/** Code that is needed only after a user action. It is imported lazily to keep the page load small. */

export { encodeImage } from "../../selection/image";
export { serializeCells } from "./cells";
export { collectKernelContext, enableRuntimeValues } from "./runtime-values";
export { relocateTarget } from "./target";
