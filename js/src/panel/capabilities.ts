import type { Source } from "../host";

/** What the panel offers for a source. */
interface SourceCapabilities {
  /** Whether the thread about the entire source is persisted in `localStorage`. */
  isThreadPersistent: boolean;
  /** Whether each source has its own dock, which must not display another source's thread. */
  hasOwnDock: boolean;
  canChooseModel: boolean;
  /** Whether answers offer "Merge back" and "Insert as cell". */
  canInsert: boolean;
  canCheck: boolean;
  /** The group of messages that describes insertion and data access. */
  messageGroup: "inNotebook" | "inConversation";
}

const DEFAULTS: SourceCapabilities = {
  isThreadPersistent: true,
  hasOwnDock: false,
  canChooseModel: true,
  canInsert: true,
  canCheck: false,
  messageGroup: "inNotebook",
};

const CAPABILITIES: Record<Source["kind"], SourceCapabilities> = {
  notebook: { ...DEFAULTS, canCheck: true },
  console: DEFAULTS,
  file: DEFAULTS,
  conversation: { ...DEFAULTS, hasOwnDock: true, canChooseModel: false, messageGroup: "inConversation" },
  // A widget is recreated at each execution, and its visitors may share a browser profile.
  widget: { ...DEFAULTS, isThreadPersistent: false, canInsert: false },
};

export const getCapabilities = ({ kind }: Source) => CAPABILITIES[kind];
