/** The plugin's UI messages. */

import { getPageLocale, isChinese } from "../../locale";
import type { WheelAction } from "../../protocol";

const ENGLISH = {
  ask: "Ask the notebook",
  check: "Check the notebook",
  btw: "/btw: ask a throw-away question",
  chooseModel: "Choose a model",
  wheel: "Open the wheel for the highlight",
  noSelection: "Highlight something first, or open a notebook.",
  formatMenuLabel: (action: WheelAction, target: "cell" | "output") =>
    `${{ explain: "Explain", translate: "Translate", critique: "Find mistakes in", summarize: "Summarize" }[action]} this ${target}`,
};

const CHINESE: typeof ENGLISH = {
  ask: "问问笔记本",
  check: "检查笔记本",
  btw: "/btw：顺便问一句",
  chooseModel: "选择模型",
  wheel: "为选中的内容打开转盘",
  noSelection: "请先选中一些内容，或打开一个笔记本。",
  formatMenuLabel: (action, target) =>
    `${{ explain: "解释", translate: "翻译", critique: "检查", summarize: "总结" }[action]}这个${target === "cell" ? "单元格" : "输出"}`,
};

export const getLabMessages = () => (isChinese(getPageLocale()) ? CHINESE : ENGLISH);
