/** Downscale an image for a model request. */

const MAX_SIDE_PX = 1024;
const MAX_PNG_CHARS = 600_000;

/** Return `image` as a data URL, or undefined if it failed to load or is cross-origin. */
export function encodeImage(image: HTMLImageElement): string | undefined {
  const { naturalWidth, naturalHeight } = image;
  const canvas = document.createElement("canvas");
  const context = canvas.getContext("2d");
  if (!context || !naturalWidth || !naturalHeight) return undefined;
  const scale = Math.min(1, MAX_SIDE_PX / Math.max(naturalWidth, naturalHeight));
  canvas.width = Math.ceil(naturalWidth * scale);
  canvas.height = Math.ceil(naturalHeight * scale);
  // Plots are often transparent, and a model would get black labels on a black background.
  context.fillStyle = image.classList.contains("jp-needs-dark-background") ? "black" : "white";
  context.fillRect(0, 0, canvas.width, canvas.height);
  context.imageSmoothingQuality = "high";
  context.drawImage(image, 0, 0, canvas.width, canvas.height);
  try {
    const png = canvas.toDataURL("image/png");
    return png.length > MAX_PNG_CHARS ? canvas.toDataURL("image/jpeg", 0.85) : png;
  } catch (error) {
    if (error instanceof DOMException && error.name === "SecurityError") return undefined;
    throw error;
  }
}
