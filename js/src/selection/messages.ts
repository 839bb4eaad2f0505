/** UI messages that are needed before the panel bundle loads. */

import { isChinese } from "../locale";

const ENGLISH = {
  lang: "en" as "en" | "zh",
  trigger: "Ask about this highlight",
  explain: {
    error: "Explain this error",
    warning: "Explain this warning",
    image: "Explain this picture",
    chart: "Explain this chart",
  },
  image: "Picture",
  chart: "Chart",
  close: "Close",
  actions: {
    explain: "Explain",
    translate: "Translate",
    critique: "Find mistakes",
    summarize: "Summarize",
  },
  loadError: "ELI5 could not load its panel. Check that the server is running, then try again.",
};

const CHINESE: typeof ENGLISH = {
  lang: "zh",
  trigger: "就选中的内容提问",
  explain: { error: "解释这个错误", warning: "解释这个警告", image: "解释这张图", chart: "解释这个图表" },
  image: "图片",
  chart: "图表",
  close: "关闭",
  actions: {
    explain: "解释",
    translate: "翻译",
    critique: "找错",
    summarize: "总结",
  },
  loadError: "ELI5 无法加载面板。请确认服务器仍在运行，然后重试。",
};

export type Messages = typeof ENGLISH;

export const getMessages = (locale: string): Messages => (isChinese(locale) ? CHINESE : ENGLISH);
