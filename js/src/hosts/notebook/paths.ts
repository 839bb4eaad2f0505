/** Operations on contents paths, which are relative to the server's root. */

export const getFileName = (path: string) => path.slice(path.lastIndexOf("/") + 1);

/** Resolve `relativePath` against the directory of `filePath`. */
export const resolveSiblingPath = (filePath: string, relativePath: string) =>
  filePath.slice(0, filePath.lastIndexOf("/") + 1) + relativePath;
