/** Locale detection. UI messages exist in English and Chinese. */

export const isChinese = (locale: string) => /^zh(?![a-z])/i.test(locale);

/** Return the page's `lang`, or the browser's locale when `lang` has its default value, English. */
export function getPageLocale(): string {
  const locale = document.documentElement.lang.replace("_", "-");
  return locale && !/^(en|default)/.test(locale) ? locale : navigator.language;
}
