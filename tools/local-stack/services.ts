import { existsSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { fileURLToPath } from 'node:url';
import { freeAddress } from './system/ports.js';
import {
  isolatedEnv,
  run,
  runOk,
  startProcess,
  type ManagedProcess,
  type RunResult,
} from './system/process.js';

export interface ServiceOptions {
  /** A home directory with no kubeconfig in it. */
  directory: string;
  databaseUrl: string;
  kubeconfig: string;
  /** A flag given here replaces the default of the same name. */
  args?: string[];
  env?: NodeJS.ProcessEnv;
  waitReady?: boolean;
  /** The `main.js` of another release. */
  cli?: string;
  /** Called before the wait, so that a caller can show or end a service that never gets ready. */
  onStart?: (service: ManagedProcess) => void;
}

export interface ControllerOptions extends ServiceOptions {
  redisUrl: string;
}

export interface Controller extends ManagedProcess {
  /** The base URL of `/healthz` and `/readyz`. */
  healthUrl: string;
  /** The full URL. */
  metricsUrl: string;
}

export interface Api extends ManagedProcess {
  url: string;
  /** The JSON body; throws unless the answer is a 2xx. */
  get: <T = unknown>(path: string, init?: RequestInit) => Promise<T>;
  request: <T = unknown>(path: string, init?: RequestInit) => Promise<ApiResponse<T>>;
}

export interface ApiResponse<T> {
  status: number;
  headers: Headers;
  /** Parsed if it is JSON. */
  body: T;
}

const CLI = fileURLToPath(new URL('../../dist/apps/cli/src/main.js', import.meta.url));

export function cliPath(): string {
  if (!existsSync(CLI)) throw new Error(`${CLI} is missing: run "npm run build" first`);
  return CLI;
}

export async function runCli(
  args: string[],
  { directory = tmpdir(), env, stdin }: { directory?: string; env?: NodeJS.ProcessEnv; stdin?: string } = {},
): Promise<RunResult> {
  return run(process.execPath, [cliPath(), ...args], { env: isolatedEnv(directory, env), stdin });
}

export async function slipwayCrds(args: string[] = []): Promise<string> {
  return runOk(process.execPath, [cliPath(), 'crds', ...args], { env: isolatedEnv(tmpdir()) });
}

export async function startController(options: ControllerOptions): Promise<Controller> {
  const args = withDefaultFlags(options.args, {
    '--database-url': options.databaseUrl,
    '--redis-url': options.redisUrl,
    '--kubeconfig': options.kubeconfig,
    '--metrics-bind-address': await freeAddress(),
    '--health-probe-bind-address': await freeAddress(),
  });
  const healthUrl = `http://${flagValue(args, '--health-probe-bind-address')}`;
  const metricsUrl = `http://${flagValue(args, '--metrics-bind-address')}/metrics`;
  return { ...(await startService('controller', args, healthUrl, options)), healthUrl, metricsUrl };
}

export async function startApi(options: ServiceOptions): Promise<Api> {
  const args = withDefaultFlags(options.args, {
    '--database-url': options.databaseUrl,
    '--kubeconfig': options.kubeconfig,
    '--listen': await freeAddress(),
    '--auth': 'none',
  });
  const url = `http://${flagValue(args, '--listen')}`;

  async function request<T>(path: string, init?: RequestInit): Promise<ApiResponse<T>> {
    const response = await fetch(url + path, init);
    const { status, headers } = response;
    const isJson = /^application\/(\w+\+)?json/.test(headers.get('content-type') ?? '');
    return { status, headers, body: (await (isJson ? response.json() : response.text())) as T };
  }

  async function get<T>(path: string, init?: RequestInit): Promise<T> {
    const { status, body } = await request<T>(path, init);
    if (status >= 300) throw new Error(`${path} answered ${status}: ${JSON.stringify(body)}`);
    return body;
  }

  return { ...(await startService('api', args, url, options)), url, get, request };
}

/** Puts each default before `args`, unless they name that flag themselves. */
export function withDefaultFlags(args: string[] = [], defaults: Record<string, string>): string[] {
  const missing = Object.entries(defaults).filter(([flag]) => flagValue(args, flag) === undefined);
  return [...missing.flat(), ...args];
}

function flagValue(args: string[], flag: string): string | undefined {
  const index = args.findLastIndex((arg) => arg === flag || arg.startsWith(`${flag}=`));
  if (index < 0) return undefined;
  return args[index] === flag ? args[index + 1] : args[index]?.slice(flag.length + 1);
}

async function startService(
  command: string,
  args: string[],
  healthUrl: string,
  options: ServiceOptions,
): Promise<ManagedProcess> {
  const service = startProcess(process.execPath, [options.cli ?? cliPath(), command, ...args], {
    name: `slipway ${command}`,
    env: isolatedEnv(options.directory, options.env),
  });
  options.onStart?.(service);
  if (options.waitReady === false) return service;
  try {
    await service.waitUntil(async () => {
      const response = await fetch(`${healthUrl}/readyz`);
      const body = await response.text();
      if (!response.ok) throw new Error(`/readyz answered ${response.status}: ${body}`);
    }, 45_000);
  } catch (error) {
    await service.kill();
    throw error;
  }
  return service;
}
