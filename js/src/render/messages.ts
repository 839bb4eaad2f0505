import { isChinese } from "../locale";

const ENGLISH = {
  drawing: "Drawing…",
  diagram: "Diagram",
  enlarge: "Enlarge",
  close: "Close",
  source: "Source",
  directedEdge: "leads to",
  bidirectionalEdge: "goes both ways with",
  undirectedEdge: "is joined to",
  groupContains: "holds",
  truncatedSource: "Not drawn: the answer ended before the diagram did.",
  bundleLoadFailed: "Not drawn: the drawing code could not be loaded.",
  unsupportedType: "Not drawn: only flowcharts can be.",
  sizeLimitExceeded: "Not drawn: this flowchart is too large.",
  syntaxError: "Not drawn: part of this flowchart could not be read.",
  layoutFailed: "Not drawn: this flowchart could not be laid out clearly.",
};

export type Messages = typeof ENGLISH;

const CHINESE: Messages = {
  drawing: "正在绘图…",
  diagram: "示意图",
  enlarge: "放大",
  close: "关闭",
  source: "源码",
  directedEdge: "指向",
  bidirectionalEdge: "双向连接",
  undirectedEdge: "连接",
  groupContains: "包含",
  truncatedSource: "未绘制：回答在图写完之前就结束了。",
  bundleLoadFailed: "未绘制：无法加载绘图代码。",
  unsupportedType: "未绘制：只能绘制流程图。",
  sizeLimitExceeded: "未绘制：这个流程图太大。",
  syntaxError: "未绘制：这个流程图有一部分无法识别。",
  layoutFailed: "未绘制：无法清晰地排布这个流程图。",
};

export const getMessages = (locale: string): Messages => (isChinese(locale) ? CHINESE : ENGLISH);
