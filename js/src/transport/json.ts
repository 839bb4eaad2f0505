/** Serialize `body`, replacing lone surrogates: truncation can create one, and providers reject it. */
export function serializeBody(body: object): string {
  const escapes = /\\(?:\\|(ud[89a-f][0-9a-f]{2}))/g;
  return JSON.stringify(body).replace(escapes, (match, surrogate) => (surrogate ? "\ufffd" : match));
}
