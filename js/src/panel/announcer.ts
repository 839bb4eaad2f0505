const CLEAR_DELAY_MS = 5000;

/** An ARIA live region. Each answer is announced once, when it is complete. */
export class Announcer {
  readonly node = document.createElement("div");
  #timerId?: number;

  constructor() {
    this.node.className = "eli5-unseen";
    this.node.setAttribute("role", "status");
    this.node.setAttribute("aria-live", "polite");
  }

  announce(text: string): void {
    this.node.textContent = text;
    clearTimeout(this.#timerId);
    // Otherwise a screen reader would read the text again when navigating the page.
    this.#timerId = setTimeout(() => this.node.replaceChildren(), CLEAR_DELAY_MS);
  }
}
