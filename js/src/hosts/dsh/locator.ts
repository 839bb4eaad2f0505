/** Locate highlights, errors and images in a transcript. Tests pin these private DSH attributes. */

import type { Highlight } from "../../host";
import type { RequestContext } from "../../protocol";
import { createTextHighlight, getTextContext, memoize } from "../../selection/highlight";
import type { Locator, TextSelection } from "../../selection/locator";
import { getMessages } from "../../selection/messages";
import { readElement } from "../../selection/range-text";
import { CONVERSATION_SELECTOR, type ConversationRegistry } from "./conversations";
import { getDshLocale } from "./messages";

const TRANSCRIPT_SELECTOR = "[data-chat-flow]";
const MESSAGE_SELECTOR = "[data-chat-flow-kind]";
/** The Chat view and others such as Trajectory, excluding the composer. */
const VIEW_SELECTOR = '[data-slot="conversation.view"]';
const ERROR_SELECTOR = '[data-chat-call-id]:has([data-state="error"]), [data-chat-flow-kind="turn-error"]';
const REASONING_SELECTOR = '[data-variant="think"]';
const IMAGE_SELECTOR = `${TRANSCRIPT_SELECTOR} img[src^="blob:"]`;

/** Return the image's original bytes as a data URL; the host looks up its stored copy by content. */
async function readDataUrl({ src }: HTMLImageElement): Promise<string> {
  const reader = new FileReader();
  reader.readAsDataURL(await (await fetch(src)).blob());
  await new Promise((resolve) => reader.addEventListener("loadend", resolve));
  return String(reader.result);
}

/** DSH nests block elements deeply, and each one adds a line break. */
const removeBlankLines = (text: string) => text.replace(/\n{2,}/g, "\n");

function getTranscriptContext(selection: TextSelection): string {
  const { start } = selection;
  // The steps of a turn are a nested transcript, so use the outermost one.
  const transcript =
    start.closest(TRANSCRIPT_SELECTOR) &&
    start.closest(CONVERSATION_SELECTOR)?.querySelector(TRANSCRIPT_SELECTOR);
  // Include the agent's reasoning only if the selection is inside it.
  const excludeSelector = start.closest(REASONING_SELECTOR) ? undefined : REASONING_SELECTOR;
  const { before, after } = selection.getAdjacentText(
    transcript ?? start.closest(VIEW_SELECTOR) ?? start,
    excludeSelector,
  );
  const getAdjacentText = () => ({ before: removeBlankLines(before), after: removeBlankLines(after) });
  return getTextContext({ ...selection, getAdjacentText }, start);
}

export function createTranscriptLocator(conversations: ConversationRegistry): Locator {
  function createHighlight(
    element: Element,
    text: string,
    context: string,
    collectFields: () => Promise<RequestContext>,
  ) {
    const source = conversations.findByElement(element);
    if (!source) return undefined;
    const collectContext = memoize(async () => ({
      ...(await source.collectContext({ live: false })),
      ...(await collectFields()),
    }));
    const reveal = () => element.scrollIntoView({ block: "center" });
    return { ...createTextHighlight(source, text, context, collectContext), reveal };
  }

  function locate(selection: TextSelection): Highlight | undefined {
    const { start, end } = selection;
    if (!start.closest(VIEW_SELECTOR)?.contains(end)) return undefined;
    const inMessage = Boolean(start.closest(MESSAGE_SELECTOR)?.contains(end));
    const text = selection.text.replace(/\n{3,}/g, "\n\n");
    return createHighlight(start, text, getTranscriptContext({ ...selection, text }), async () => ({
      inMessage,
    }));
  }

  function locateElement(element: Element): Highlight | undefined {
    const isImage = element instanceof HTMLImageElement;
    const selection = readElement((isImage && element.closest(MESSAGE_SELECTOR)) || element);
    if (!isImage) return selection && locate({ ...selection, text: removeBlankLines(selection.text) });
    const label = element.alt || getMessages(getDshLocale()).image;
    const context = selection ? getTranscriptContext(selection) : "";
    return createHighlight(element, label, context, async () => ({ image: await readDataUrl(element) }));
  }

  return {
    locate,
    corners: {
      selector: `${ERROR_SELECTOR}, ${IMAGE_SELECTOR}`,
      getTarget: (element) => [element, element instanceof HTMLImageElement ? "image" : "error"],
      locate: locateElement,
    },
  };
}
