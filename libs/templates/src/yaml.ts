import {
  type Alias,
  Composer,
  type Document,
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  LineCounter,
  type Node,
  type Scalar,
  visit,
  type YAMLMap,
} from 'yaml';
import { LIMITS } from '#domain';
import { checkedKey, type Entries, InvalidValues, normalizeText } from './invalid-values.js';
import { boundedTokens, type YamlLimits } from './yaml-tokens.js';

const TOO_DEEP = `nests deeper than the limit of ${LIMITS.nesting} levels`;
const TOO_MANY = `expands to more than the limit of ${LIMITS.yamlNodes} nodes`;
const JSON_NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$/;

const PARSE_LIMITS: YamlLimits = {
  nesting: LIMITS.nesting,
  tokens: 2 * LIMITS.yamlNodes,
  exceeded: (limit, line) => new InvalidValues(limit === 'nesting' ? TOO_DEEP : TOO_MANY, line),
};

/** Writes one document's values as text, expanding aliases and merge keys within the limits. */
class Flattener {
  private nodes = 0;
  private bytes = 0;
  private readonly targets = new Map<Alias, Node | undefined>();

  constructor(
    document: Document,
    private readonly lines: LineCounter,
  ) {
    const anchors = new Map<string, Node>();
    visit(document, {
      Node: (_key, node) => {
        if (isAlias(node)) this.targets.set(node, anchors.get(node.source));
        else if (node.anchor) anchors.set(node.anchor, node);
      },
    });
  }

  lineOf(node: unknown): number {
    return this.lines.linePos(isNode(node) ? (node.range?.[0] ?? 0) : 0).line;
  }

  private resolve(node: unknown, depth: number): unknown {
    const target = isAlias(node) ? this.targets.get(node) : node;
    if (target === undefined) throw new InvalidValues('the alias has no anchor', this.lineOf(node));
    if (depth > LIMITS.nesting) throw new InvalidValues(TOO_DEEP, this.lineOf(node));
    if (++this.nodes > LIMITS.yamlNodes) throw new InvalidValues(TOO_MANY, this.lineOf(node));
    return target;
  }

  private typed(scalar: Scalar): string {
    const text = scalar.source ?? '';
    this.bytes += text.length;
    if (this.bytes > LIMITS.contentBytes)
      throw new InvalidValues('expands to more than 1 MiB', this.lineOf(scalar));
    return text;
  }

  members(map: YAMLMap, depth: number): Map<string, { key: unknown; value: unknown }> {
    const own = new Map<string, { key: unknown; value: unknown }>();
    const merged: typeof own = new Map();
    for (const pair of map.items) {
      const key = this.resolve(pair.key, depth);
      if (!isScalar(key)) throw new InvalidValues('a key must be a scalar', this.lineOf(pair.key));
      const name = this.typed(key);
      if (own.has(name)) throw new InvalidValues('the key is repeated', this.lineOf(key));
      if (name !== '<<' || key.type !== 'PLAIN') {
        own.set(name, pair);
        continue;
      }
      const value = this.resolve(pair.value, depth);
      for (const item of isSeq(value) ? value.items : [value]) {
        const source = this.resolve(item, depth);
        if (!isMap(source)) throw new InvalidValues('<< takes a map or a list of maps', this.lineOf(key));
        for (const [inherited, member] of this.members(source, depth + 1)) {
          if (!merged.has(inherited)) merged.set(inherited, member);
        }
      }
    }
    return new Map([...merged, ...own]);
  }

  private json(node: unknown, depth: number): string {
    const value = this.resolve(node, depth);
    if (isSeq(value)) return `[${value.items.map((item) => this.json(item, depth + 1)).join(',')}]`;
    if (isMap(value)) {
      const members = [...this.members(value, depth + 1)].map(
        ([name, member]) => `${JSON.stringify(name)}:${this.json(member.value, depth + 1)}`,
      );
      return `{${members.join(',')}}`;
    }
    if (!isScalar(value) || value.value === null) return 'null';
    const text = this.typed(value);
    if (typeof value.value === 'boolean') return String(value.value);
    // A number that JSON cannot spell as it was typed, such as 0026, stays text.
    return typeof value.value === 'number' && JSON_NUMBER.test(text) ? text : JSON.stringify(text);
  }

  text(node: unknown): string {
    const value = this.resolve(node, 1);
    if (value === null) return '';
    return isScalar(value) ? this.typed(value) : this.json(value, 1);
  }
}

/** One entry for each top-level key: a scalar as it was typed, a nested value as JSON. */
export function parseYaml(text: string): Entries {
  const lines = new LineCounter();
  // The library's own check for repeated keys takes quadratic time.
  const composer = new Composer({ uniqueKeys: false, logLevel: 'silent' });
  const documents = [...composer.compose(boundedTokens(normalizeText(text), lines, PARSE_LIMITS))];
  for (const { code, pos } of documents.flatMap((document) => document.errors)) {
    const cause = code.toLowerCase().replaceAll('_', ' ');
    throw new InvalidValues(`YAML syntax error (${cause})`, lines.linePos(pos[0]).line);
  }
  const [document, second] = documents.filter(
    ({ contents }) => !(isScalar(contents) && contents.source === ''),
  );
  if (!document?.contents) return new Map();
  const flattener = new Flattener(document, lines);
  if (second) throw new InvalidValues('expected one YAML document', flattener.lineOf(second.contents));
  if (!isMap(document.contents))
    throw new InvalidValues('expected a map', flattener.lineOf(document.contents));
  return new Map(
    [...flattener.members(document.contents, 1)].map(([name, { key, value }]) => [
      checkedKey(name, flattener.lineOf(key)),
      flattener.text(value),
    ]),
  );
}
