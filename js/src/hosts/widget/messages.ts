import { getPageLocale, isChinese } from "../../locale";

const ENGLISH = {
  banner: "✦ ELI5 is on. Highlight anything, then click the ✦ beside it.",
  framedBanner: "✦ ELI5 is on. Run a cell, then click the ✦ under its output or error.",
  explainOutput: "Explain this output",
  waitingForKernel: "Waiting for the kernel. If no cell is running, run this one again.",
};

const CHINESE: typeof ENGLISH = {
  banner: "✦ ELI5 已开启。选中任意内容，再点击旁边的 ✦。",
  framedBanner: "✦ ELI5 已开启。运行单元格，再点击其输出或错误下方的 ✦。",
  explainOutput: "解释这个输出",
  waitingForKernel: "正在等待内核。如果没有单元格在运行，请重新运行此单元格。",
};

export const getWidgetMessages = () => (isChinese(getPageLocale()) ? CHINESE : ENGLISH);
