/** What scripts/build.js provides. */

declare module "*.css" {
  const text: string;
  export default text;
}

/** Changes whenever a source does. As `?v=`, it lets browsers cache a bundle for good. */
declare const ELI5_BUILD: string;
