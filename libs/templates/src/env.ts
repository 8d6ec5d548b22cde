import { checkedKey, type Entries, InvalidValues, normalizeText } from './invalid-values.js';

// The dotenv packages pass over a line that they cannot read, and cut `a#b` at the `#`. Either would lose
// a setting without a word, so the format is read here.

const ASSIGNMENT = /^\s*(?:export\s+(?=[^\s=]))?([^=]*)=(.*)$/s;
const ESCAPES: Record<string, string> = { n: '\n', r: '\r', t: '\t', '"': '"', '\\': '\\', $: '$' };

function closingQuote(text: string, quote: string): number {
  for (let i = 0; i < text.length; i++) {
    if (text[i] === quote) return i;
    if (text[i] === '\\' && quote === '"') i++;
  }
  return -1;
}

/** Reads a quoted value that opens on line `start`, and gives it with the index of the line that closes it. */
function readQuoted(opening: string, lines: string[], start: number): [value: string, end: number] {
  const quote = opening.charAt(0);
  const parts: string[] = [];
  for (let end = start; end < lines.length; end++) {
    const text = end === start ? opening.slice(1) : (lines[end] ?? '');
    const close = closingQuote(text, quote);
    parts.push(close < 0 ? text : text.slice(0, close));
    if (close < 0) continue;
    if (!/^\s*(#.*)?$/s.test(text.slice(close + 1)))
      throw new InvalidValues('text follows the closing quote', end + 1);
    const value = parts.join('\n');
    return [
      quote === '"' ? value.replaceAll(/\\(.)/g, (all, char: string) => ESCAPES[char] ?? all) : value,
      end,
    ];
  }
  throw new InvalidValues('the quote is never closed', start + 1);
}

/** `KEY=value` lines. Nothing is expanded, and the last of a repeated key wins. */
export function parseEnv(text: string): Entries {
  const entries: Entries = new Map();
  const lines = normalizeText(text).split('\n');
  for (let index = 0; index < lines.length; index++) {
    const line = (lines[index] ?? '').trimStart();
    if (line === '' || line.startsWith('#') || (entries.size === 0 && line.trimEnd() === '---')) continue;
    const [, name, rest] = (line.includes('=') && ASSIGNMENT.exec(line)) || [];
    if (name === undefined || rest === undefined) throw new InvalidValues('expected KEY=value', index + 1);
    const key = checkedKey(name.trim(), index + 1);
    if (/^["']/.test(rest.trimStart())) {
      const [value, end] = readQuoted(rest.trimStart(), lines, index);
      entries.set(key, value);
      index = end;
    } else {
      const comment = rest.search(/\s#/);
      entries.set(key, (comment < 0 ? rest : rest.slice(0, comment)).trim());
    }
  }
  return entries;
}
