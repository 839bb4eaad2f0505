import { getPageLocale, isChinese } from "../../locale";

const ENGLISH = {
  conversation: "this conversation",
  ask: "Ask the conversation",
  askHint: "On the side: the agent hears nothing of it",
  btw: "Ask a quick side question, without disturbing the conversation",
  btwHint: "your question",
  missingRoutes: "DSH has not loaded the ELI5 plugin. Run `jupyter eli5 dsh`, then restart DSH.",
};

const CHINESE: typeof ENGLISH = {
  conversation: "这段对话",
  ask: "问这段对话",
  askHint: "在一旁提问，智能体不会知道",
  btw: "顺便问一句，不打扰当前对话",
  btwHint: "你的问题",
  missingRoutes: "DSH 尚未加载 ELI5 插件。请运行 `jupyter eli5 dsh`，然后重启 DSH。",
};

/** Return the UI locale. DSH defaults to the browser's locale, so English with a Chinese browser is explicit. */
export function getDshLocale(): string {
  const pageLanguage = document.documentElement.lang;
  return pageLanguage.startsWith("en") && isChinese(navigator.language) ? pageLanguage : getPageLocale();
}

export const getDshMessages = () => (isChinese(getDshLocale()) ? CHINESE : ENGLISH);
