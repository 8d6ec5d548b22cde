/** Its message names a place in the source and never quotes it: values can be confidential. */
export class InvalidValues extends Error {
  constructor(cause: string, line?: number) {
    super(line === undefined ? cause : `line ${line}: ${cause}`);
  }
}

export type Entries = Map<string, string>;

export const KEY_RULE = "a ConfigMap key has at most 253 letters, digits, '-', '_' and '.'";

export function isConfigMapKey(key: string): boolean {
  return /^[\w.-]{1,253}$/.test(key) && key !== '.' && !key.startsWith('..');
}

export function checkedKey(key: string, line: number): string {
  if (!isConfigMapKey(key)) throw new InvalidValues(`the key cannot be used: ${KEY_RULE}`, line);
  return key;
}

/** Text as any editor saves it, with no byte order mark and with `\n` at each line's end. */
export function normalizeText(text: string): string {
  return text.replace(/^\uFEFF/, '').replaceAll(/\r\n?/g, '\n');
}
