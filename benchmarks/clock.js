// Injected before the page's scripts. Measures the latency from the last mouse or key event to a paint.
(() => {
  performance.setResourceTimingBufferSize(5000);
  const longTasks = [];
  new PerformanceObserver((list) => longTasks.push(...list.getEntries())).observe({ type: "longtask" });

  let lastInputTime = 0;
  for (const type of ["mouseup", "keydown"])
    addEventListener(type, () => (lastInputTime = performance.now()), true);

  const waitForPaint = () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  const getChangedNodes = (records) =>
    records.flatMap((record) => (record.type === "childList" ? [...record.addedNodes] : [record.target]));

  /** Resolve with the ms from the last input event to the paint after a mutation matches `predicate`. */
  const measureUntil = (predicate) =>
    new Promise((resolve, reject) => {
      const observer = new MutationObserver(async (records) => {
        if (!predicate(records)) return;
        observer.disconnect();
        await waitForPaint();
        resolve(performance.now() - lastInputTime);
      });
      observer.observe(document.body, { subtree: true, childList: true, characterData: true });
      setTimeout(() => reject(new Error(`Timed out after 60 s waiting for ${predicate}`)), 60_000);
    });

  let latestMarkerNumber = 0;
  const hasNewMarker = (records) =>
    getChangedNodes(records).some((node) => {
      const numbers = Array.from(node.textContent.matchAll(/ZQ(\d+)X/g), (match) => Number(match[1]));
      const previous = latestMarkerNumber;
      latestMarkerNumber = Math.max(latestMarkerNumber, ...numbers);
      return latestMarkerNumber > previous;
    });

  window.clock = {
    waitForPaint,
    /** Start timing the next answer's first token, and the first match of `selector` in a new thread. */
    watchFirstToken(selector) {
      const lastMarker = `ZQ${latestMarkerNumber}X`;
      const isNew = (element) => element && !element.closest(".eli5-panel")?.textContent.includes(lastMarker);
      this.firstTokenMs = measureUntil(hasNewMarker);
      this.elementMs = selector && measureUntil(() => isNew(document.querySelector(selector)));
    },
    /** Start timing until a new answer contains `endMarker`. */
    watchAnswerEnd(endMarker) {
      const answers = document.getElementsByClassName("eli5-answer");
      const getLastAnswer = () => answers[answers.length - 1];
      const previous = getLastAnswer();
      const isComplete = (answer) => answer?.lastElementChild?.textContent.includes(endMarker);
      const isDiagramRendered = (answer) =>
        !answer.textContent.includes("flowchart") || answer.querySelector("svg");
      this.elementMs = measureUntil(
        () =>
          getLastAnswer() !== previous && isComplete(getLastAnswer()) && isDiagramRendered(getLastAnswer()),
      );
    },
    /** Return the longest task's duration since the last call. Only tasks of 50 ms or more are reported. */
    takeLongestTaskMs: () => Math.max(0, ...longTasks.splice(0).map(({ duration }) => duration)),
    /** Return the total size of the loaded scripts whose URL contains `urlSubstring`. */
    getScriptKilobytes: (urlSubstring) =>
      performance
        .getEntriesByType("resource")
        .filter(({ name }) => /\.m?js(\?|$)/.test(name) && name.includes(urlSubstring))
        .reduce((sum, { decodedBodySize }) => sum + decodedBodySize / 1000, 0),
  };
})();
