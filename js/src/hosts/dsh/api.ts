/** The subset of DSH's client API that the plugin uses, as of 0.2.1-rc.2. */

type Dispose = () => void;

/** DSH's React instance, which renders the plugin's slot components. */
export interface React {
  createElement(type: unknown, props?: object | null, ...children: unknown[]): unknown;
  useLayoutEffect(effect: () => Dispose | undefined, dependencies: unknown[]): void;
  useRef<Value>(initial: Value | null): { current: Value | null };
}

export interface Composer {
  captureInsertion(): unknown;
  insertText(text: string, insertionPoint: unknown): boolean;
}

/** The props of every component in a conversation slot. */
export interface SlotProps {
  sessionId: string;
  inputActions: Composer;
}

export interface TabProps extends SlotProps {
  useTabInfo(): { tab: { id: string; visible: boolean } };
}

export interface Session {
  sessionId: string;
}

export interface Claim {
  claim: { name: string; token: string; hint: string; submit(text: string): Promise<{ kind: "success" }> };
}

export interface TriggerSource {
  trigger: string;
  name: string;
  candidates(session: Session, input: { query: string; position: string }): Promise<object[]>;
  onPick(pick: { session: Session }): Claim;
  matchSpace(session: Session, token: string): Claim | undefined;
  matchEnter(session: Session, line: string): Promise<Claim | undefined>;
}

interface Services {
  slots: {
    inject(name: string, register: () => Dispose): Dispose;
    register(slot: { name: string; id?: string; key?: string }, component: unknown): Dispose;
  };
  sessions: { list: { getSnapshot(): { byId: Record<string, { title?: string } | undefined> } } };
  inputTriggers: { registerSource(source: TriggerSource): Dispose };
  sidebarRightTabs: { register(type: object): Dispose };
  sidebarRight: {
    openTab(kind: string): void;
    openResource(url: string, options: { params?: { line: number } }): void;
    close(tabId: string): void;
    registerCloseHandler(kind: string, onClose: () => void): Dispose;
  };
}

export interface Context {
  /** The effect is disposed when the plugin or one of its injected services is unloaded. */
  effect(setUp: () => Dispose): void;
  /** Call `callback` when all of the services are available, which may never happen. */
  inject<Name extends keyof Services>(names: Name[], callback: (ctx: InjectedContext<Name>) => void): void;
  get<Name extends keyof Services>(name: Name): Services[Name] | undefined;
}

export type InjectedContext<Name extends keyof Services> = Context & Pick<Services, Name>;

/** Register `component` in the slot `name` whenever that slot exists. */
export function registerSlotComponent(ctx: InjectedContext<"slots">, name: string, component: unknown): void {
  ctx.effect(() =>
    ctx.slots.inject(name, () => ctx.slots.register({ name, id: "eli5", key: "eli5" }, component)),
  );
}
