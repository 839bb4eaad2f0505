/** The second line of each choice, by language. It loads with the wheel, to keep the page load small. */

export const ACTION_HINTS = {
  en: {
    explain: "in plain words",
    translate: "code stays as is",
    critique: "verdict first",
    summarize: "three points",
  },
  zh: { explain: "用大白话", translate: "代码保持原样", critique: "先给结论", summarize: "三个要点" },
};
