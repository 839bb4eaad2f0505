import { useLayoutEffect, useRef } from "preact/hooks";

const END_THRESHOLD_PX = 24;

/**
 * Keep the element with the returned ref scrolled to its end while its only child grows, unless the user
 * has scrolled up or selected text in it, or `isEnabled` returns false. A change of `resetKey` resumes
 * scrolling.
 */
export function useAutoScroll(resetKey: unknown, isEnabled: () => boolean) {
  const scrollerRef = useRef<HTMLElement>(null);
  const isPinnedRef = useRef(true);

  useLayoutEffect(() => {
    isPinnedRef.current = true;
  }, [resetKey]);

  useLayoutEffect(() => {
    const scroller = scrollerRef.current;
    if (!scroller?.firstElementChild) return undefined;
    let lastScrollTop = 0;
    scroller.addEventListener("scroll", () => {
      const { scrollTop, scrollHeight, clientHeight } = scroller;
      const isAtEnd = scrollHeight - scrollTop - clientHeight < END_THRESHOLD_PX;
      // The content may have grown since the last scroll, so only upward scrolling unpins.
      isPinnedRef.current = isAtEnd || (isPinnedRef.current && scrollTop >= lastScrollTop);
      lastScrollTop = scrollTop;
    });
    scroller.addEventListener("click", ({ target }) => {
      if ((target as Element).closest("summary, [aria-expanded]")) isPinnedRef.current = false;
    });
    const observer = new ResizeObserver(() => {
      const selection = getSelection();
      const hasSelection = selection?.type === "Range" && scroller.contains(selection.anchorNode);
      if (!isPinnedRef.current || hasSelection || !isEnabled()) return;
      scroller.scrollTop = scroller.scrollHeight;
      lastScrollTop = scroller.scrollTop;
    });
    observer.observe(scroller);
    observer.observe(scroller.firstElementChild);
    return () => observer.disconnect();
  }, []);

  return scrollerRef;
}
