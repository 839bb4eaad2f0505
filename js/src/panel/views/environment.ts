import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Announcer } from "../announcer";
import { getMessages } from "../messages";
import type { PanelState } from "../state";

export function createEnvironment(state: PanelState, announcer: Announcer) {
  const { host } = state.session;
  const { locale } = host.getPreferences();
  return { state, host, announcer, locale, messages: getMessages(locale) };
}

export type EnvironmentValue = ReturnType<typeof createEnvironment>;

/** The dependencies that all views share. */
export const Environment = createContext<EnvironmentValue | null>(null);

export const useEnvironment = () => useContext(Environment) as EnvironmentValue;
