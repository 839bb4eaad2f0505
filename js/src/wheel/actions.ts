import type { WheelAction } from "../protocol";

/** Clockwise from the top, on keys 1 to 4. */
export const WHEEL_ACTIONS: readonly WheelAction[] = ["explain", "translate", "critique", "summarize"];
