/** The responses of the set-up routes. None contains an API key. */

import type { Transport } from "../../protocol";

export interface ModelSelection {
  provider: string;
  model?: string;
  base_url?: string;
  api_key?: string;
  /** The locale of error messages, which then use the card's field labels. */
  locale: string;
}

export interface ProviderOption {
  provider: string;
  label: string;
  /** The URL that would receive the user's text. */
  address: string;
  loopback: boolean;
  model: string;
  /** The API key source: an environment variable, or `api_key` for the setting. */
  via?: string;
  /** The base URL of a detected local server. */
  base_url?: string;
  /** By model name, the URL to which the server forwards that model's prompts. */
  upstream?: Record<string, string>;
}

export interface WeightsOption {
  model: string;
  gigabytes: number;
  /** The size of the checkpoint that is downloaded instead if the hub does not serve the GGUF file. */
  checkpointGigabytes: number | null;
  ready: boolean;
}

export interface BuiltinModels {
  installed: boolean;
  command: string;
  /** The default model, then others that are downloaded. */
  models: WeightsOption[];
}

interface CurrentModelState {
  current: { provider: string; model: string; address: string; base_url?: string } | null;
  /** The error message if the settings are invalid. */
  problem: string | null;
}

export interface EditableSetupState extends CurrentModelState {
  locked: false;
  /** The detected providers. */
  found: ProviderOption[];
  builtin: BuiltinModels;
  providers: ProviderOption[];
  /** The provider that a saved key belongs to. */
  savedKey: string | null;
}

export type SetupState = EditableSetupState | (CurrentModelState & { locked: true });

/** Save `selection` only if its model answers a test prompt. */
export async function testAndSaveSelection(
  transport: Transport,
  selection: ModelSelection,
  signal: AbortSignal,
) {
  await transport.call("test", selection, signal);
  await transport.call("choose", selection, signal);
}

/** Ollama forwards `NAME:cloud` and `NAME:TAG-cloud` to ollama.com. Checked here while the user types. */
export function findOllamaCloudUrl(provider: string, model: string): string | undefined {
  const isSelfHosted = provider === "ollama" || provider === "openai-compatible";
  return isSelfHosted && /:([^:/]*-)?cloud$/i.test(model.trim()) ? "https://ollama.com" : undefined;
}

export function getHost(url: string): string {
  try {
    return new URL(url).host;
  } catch {
    return url;
  }
}
