/** Write `text` to the clipboard, and resolve to whether that succeeded. */
export async function writeClipboard(text: string): Promise<boolean> {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    // The Clipboard API is unavailable over plain HTTP, and in frames without the permission.
    const handleCopy = (event: ClipboardEvent) => {
      event.clipboardData?.setData("text/plain", text);
      event.preventDefault();
      event.stopPropagation();
    };
    window.addEventListener("copy", handleCopy, true);
    const isCopied = document.execCommand("copy");
    window.removeEventListener("copy", handleCopy, true);
    return isCopied;
  }
}
