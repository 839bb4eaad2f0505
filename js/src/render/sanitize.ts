import DOMPurify from "dompurify";
import { HTTP_URL } from "./markdown";

const BLOCK_TAGS = "p h3 h4 ul ol li blockquote hr div pre table thead tbody tr th td";
const INLINE_TAGS = "a span code strong em del b i sub sup kbd br";

/** Parse `html` with an allowlist of inert tags and attributes, in addition to the parser's escaping. */
export function sanitizeHtml(html: string): DocumentFragment {
  const fragment =
    DOMPurify.sanitize(html, {
      ALLOWED_TAGS: `${BLOCK_TAGS} ${INLINE_TAGS}`.split(" "),
      ALLOWED_ATTR: ["href", "class", "start", "align"],
      ADD_URI_SAFE_ATTR: ["start", "align"],
      ALLOWED_URI_REGEXP: HTTP_URL,
      ALLOW_DATA_ATTR: false,
      ALLOW_ARIA_ATTR: false,
      RETURN_DOM_FRAGMENT: true,
    }) ?? new DocumentFragment();
  for (const link of fragment.querySelectorAll("a")) {
    Object.assign(link, { target: "_blank", rel: "noopener noreferrer", title: link.href });
  }
  // A horizontally scrollable element must be focusable.
  for (const element of fragment.querySelectorAll<HTMLElement>("pre, table")) element.tabIndex = 0;
  return fragment;
}
