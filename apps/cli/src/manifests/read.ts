import { readFile } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';
import { Composer, type Document, isNode, LineCounter, type ScalarTag, type Tags } from 'yaml';
import { isObject, type JsonObject, type Path } from '#contracts';
import { boundedTokens } from '#templates';

export interface Manifest {
  object: JsonObject;
  file: string;
  /** `file:line` of a field, or of the nearest one above it that is there. */
  locate(path: Path): string;
}

const MAX_FILE_BYTES = 8 * 1024 * 1024;
/** Above a template's own limit, since other kinds in the input, such as CRDs, nest deeply. */
const MAX_NESTING = 100;

const SEXAGESIMAL = 'TIME';
const TIMESTAMP = 'tag:yaml.org,2002:timestamp';

/** kubectl also takes the octal form of YAML 1.2. */
const OCTAL: ScalarTag = {
  tag: 'tag:yaml.org,2002:int',
  default: true,
  test: /^0o[0-7]+$/,
  resolve: (text) => Number.parseInt(text.slice(2), 8),
};

/** YAML 1.1 as kubectl reads it: `0444` is octal and `no` is false, but dates and `1:30` stay text. */
function kubectlTags(tags: Tags): Tags {
  const kept = tags.filter(
    (tag) => typeof tag === 'string' || (tag.tag !== TIMESTAMP && tag.format !== SEXAGESIMAL),
  );
  return [
    OCTAL,
    ...kept.map((tag) => (typeof tag === 'string' || tag.collection ? tag : withoutBareFloats(tag))),
  ];
}

/** The library's YAML 1.1 floats also match `.` and `e3`, which kubectl takes as text. */
function withoutBareFloats(tag: ScalarTag): ScalarTag {
  if (!tag.tag.endsWith(':float') || !tag.test?.source.includes('[0-9_]*')) return tag;
  return { ...tag, test: new RegExp(`^(?=[-+]?\\.?\\d)${tag.test.source}`) };
}

function decode(bytes: Buffer, file: string): string {
  if (bytes.length > MAX_FILE_BYTES) throw new Error(`${file}: the file is over the limit of 8 MiB`);
  const mark = bytes.subarray(0, 2).toString('hex');
  try {
    return new TextDecoder(mark === 'fffe' ? 'utf-16le' : mark === 'feff' ? 'utf-16be' : 'utf-8', {
      fatal: true,
    }).decode(bytes);
  } catch {
    throw new Error(`${file}: the text is neither UTF-8 nor UTF-16; save it as UTF-8`);
  }
}

function unwrap(value: unknown, path: Path, locate: (path: Path) => string, file: string): Manifest[] {
  if (!isObject(value)) throw new Error(`${locate(path)}: expected a Kubernetes object`);
  const { kind, items } = value;
  if (typeof kind !== 'string') throw new Error(`${locate(path)}: kind: is required`);
  if (kind.endsWith('List') && Array.isArray(items)) {
    return items.flatMap((item, index) => unwrap(item, [...path, 'items', index], locate, file));
  }
  return [{ object: value, file, locate: (field) => locate([...path, ...field]) }];
}

function manifestsOf(document: Document, lines: LineCounter, file: string): Manifest[] {
  const at = (offset = 0): string => `${file}:${lines.linePos(offset).line}`;
  const [error] = document.errors;
  if (error) throw new Error(`${at(error.pos[0])}: ${error.message}`);
  const locate = (path: Path): string => {
    const node = path.length > 0 ? document.getIn(path, true) : document.contents;
    return isNode(node) || path.length === 0
      ? at(isNode(node) ? node.range?.[0] : 0)
      : locate(path.slice(0, -1));
  };
  let value: unknown;
  try {
    // Through JSON, as kubectl does. An anchor that contains itself fails here.
    value = JSON.parse(JSON.stringify(document.toJS({ maxAliasCount: 1000 }) ?? null));
  } catch (cause) {
    throw new Error(`${locate([])}: its aliases cannot be expanded`, { cause });
  }
  return value === null ? [] : unwrap(value, [], locate, file);
}

export function parseManifests(text: string, file: string): Manifest[] {
  const lineCounter = new LineCounter();
  // Files that were joined together keep the byte order mark of each.
  const clean = text.replaceAll(/\r\n?/g, '\n').replaceAll(/^\uFEFF/gm, '');
  // `kubectl get -o json` of several things prints one object after another.
  const separated = clean.trimStart().startsWith('{') ? clean.replaceAll(/(?<=\}\s*\n)\{/g, '--- {') : clean;
  const tokens = boundedTokens(separated, lineCounter, {
    nesting: MAX_NESTING,
    tokens: Infinity,
    exceeded: (_limit, line) =>
      new Error(`${file}:${line}: nests deeper than the limit of ${MAX_NESTING} levels`),
  });
  const documents = new Composer({ version: '1.1', customTags: kubectlTags, uniqueKeys: false }).compose(
    tokens,
  );
  return [...documents].flatMap((document) => manifestsOf(document, lineCounter, file));
}

/** Reads manifests as kubectl does. `-` is standard input. */
export async function readManifests(paths: readonly string[]): Promise<Manifest[]> {
  const manifests: Manifest[] = [];
  for (const path of paths) {
    const file = path === '-' ? 'stdin' : path;
    const bytes = await (path === '-' ? buffer(process.stdin) : readFile(path)).catch(
      (error: NodeJS.ErrnoException) => {
        const causes: Record<string, string> = {
          ENOENT: 'there is no such file',
          EISDIR: 'it is a directory; name its files',
        };
        throw new Error(`${file}: ${causes[error.code ?? ''] ?? error.message}`);
      },
    );
    manifests.push(...parseManifests(decode(bytes, file), file));
  }
  return manifests;
}
