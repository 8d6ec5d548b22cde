import { InvalidArgumentError, Option } from 'commander';
import { parseDuration } from '../../../libs/contracts/src/duration.js';

/** The command was used wrongly: exit code 2. */
export class UsageError extends Error {}

const FALSE = /^(0|f|false|no|off)$/i;

/** Every flag has an environment variable: the one given, else `SLIPWAY_` and its name. */
export function flag(syntax: string, description: string, variable?: string): Option {
  const option = new Option(syntax, description);
  const name = variable ?? `SLIPWAY_${option.name().replaceAll('-', '_').toUpperCase()}`;
  // Manifests often set a variable to nothing, which means that it is not set.
  if (process.env[name] === '') delete process.env[name];
  // Commander takes any value of a switch's variable for true.
  if (option.isBoolean() && FALSE.test(process.env[name] ?? '')) delete process.env[name];
  return option.env(name);
}

/** On by its name alone, and also takes `=true` or `=false`, as its variable does. */
export function toggle(name: string, description: string): Option {
  return flag(`${name} [boolean]`, description).preset('true').default(false).argParser(boolean);
}

function boolean(text: string): boolean {
  if (/^(1|t|true|yes|on)$/i.test(text)) return true;
  if (FALSE.test(text)) return false;
  throw new InvalidArgumentError('Expected true or false.');
}

export function duration(text: string): number {
  const ms = parseDuration(text);
  if (ms === undefined) throw new InvalidArgumentError('Expected a duration such as 30s or 1h30m.');
  return ms;
}

export function interval(text: string): number {
  const ms = duration(text);
  if (ms === 0) throw new InvalidArgumentError('Expected a duration above 0.');
  return ms;
}

export function positiveInteger(text: string): number {
  if (!/^[1-9]\d{0,8}$/.test(text)) throw new InvalidArgumentError('Expected a whole number above 0.');
  return Number(text);
}

export function price(text: string): number {
  if (!/^(\d{1,12}\.?\d*|\.\d+)$/.test(text))
    throw new InvalidArgumentError('Expected a number such as 0.04.');
  return Number(text);
}

/** Entries separated by commas. The flag may be repeated; its first use replaces the default. */
export function listOf(pattern: RegExp, expected: string): (text: string, previous?: string[]) => string[] {
  let given = false;
  return (text, previous = []) => {
    const entries = text.split(',').flatMap((entry) => entry.trim() || []);
    if (!entries.every((entry) => pattern.test(entry)))
      throw new InvalidArgumentError(`Expected ${expected}.`);
    const all = given ? [...previous, ...entries] : entries;
    given = true;
    return [...new Set(all)];
  };
}

/** `host:port`, `[::1]:port`, or `:port` for every interface. */
export function address(text: string): { host?: string; port: number } {
  const [, v6, host, port] = /^(?:\[([0-9a-fA-F:.]+)\]|([^:[\]]*)):(\d{1,5})$/.exec(text) ?? [];
  if (port === undefined || Number(port) > 65_535)
    throw new InvalidArgumentError('Expected host:port or :port.');
  return { host: v6 ?? (host || undefined), port: Number(port) };
}

function urlFlag(
  name: string,
  description: string,
  variable: string | undefined,
  ...schemes: string[]
): Option {
  return flag(`${name} <url>`, description, variable).argParser((text) => {
    // Not an InvalidArgumentError, which would repeat the URL and with it the password.
    if (schemes.some((scheme) => text.startsWith(`${scheme}://`))) return text;
    throw new UsageError(`${name} must be a URL that starts with ${schemes[0]}://`);
  });
}

export const databaseUrl = (): Option =>
  urlFlag(
    '--database-url',
    'the Postgres database',
    'DATABASE_URL',
    'postgres',
    'postgresql',
  ).makeOptionMandatory();

export const redisUrl = (): Option =>
  urlFlag('--redis-url', 'the Redis server', 'REDIS_URL', 'redis', 'rediss').makeOptionMandatory();

export const prometheusUrl = (): Option =>
  urlFlag('--prometheus-url', "the server that rollouts' checks query", undefined, 'http', 'https');

export const kubeconfig = (): Option =>
  flag('--kubeconfig <path>', "by default the pod's service account, then ~/.kube/config", 'KUBECONFIG');

export const mode = (): Option =>
  flag('--mode <mode>', 'replace the official controller, or run beside it')
    .choices(['standalone', 'companion'])
    .default('standalone');

export const logLevel = (): Option =>
  flag('--log-level <level>', 'the least that is logged')
    .choices(['debug', 'info', 'warn', 'error'])
    .default('info');
