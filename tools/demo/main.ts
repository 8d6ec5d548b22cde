import { once } from 'node:events';
import { relative } from 'node:path';
import { parseArgs } from 'node:util';
import { Client, Connection } from '@temporalio/client';
import type { AuditEntry } from '#contracts';
import * as local from '../local-stack/index.js';
import { Story } from './story.js';

const say = (text = ''): void => void process.stdout.write(`${text}\n`);

function printAudit(entries: AuditEntry[]): void {
  const rows = entries.map(({ at, action, resource, outcome, reason }) => [
    at.slice(11, 19),
    action,
    `${resource.kind}/${resource.name}`,
    outcome,
    reason,
  ]);
  const table = [['TIME', 'ACTION', 'RESOURCE', 'OUTCOME', 'REASON'], ...rows];
  const width = (column: number): number => Math.max(...table.map((row) => row[column]?.length ?? 0));
  for (const row of table)
    say(
      `  ${row
        .map((cell, column) => cell.padEnd(width(column)))
        .join('  ')
        .trimEnd()}`,
    );
}

async function play(stack: local.Stack, services: local.ManagedProcess[]): Promise<local.Api> {
  const { directory, databaseUrl, redisUrl, temporalAddress, kube } = stack;
  await kube.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'slipway-system' } });
  const kubeconfig = await local.writeKubeconfig(stack.cluster, { user: 'slipway' });
  const shared = {
    directory,
    databaseUrl,
    kubeconfig,
    onStart: (service: local.ManagedProcess) => void services.push(service),
  };
  say('Starting the controller and the API');
  const [api] = await Promise.all([
    local.startApi(shared),
    local.startController({ ...shared, redisUrl, args: ['--temporal-resync-interval', '2s'] }),
  ]);

  const temporal = new Client({ connection: Connection.lazy({ address: temporalAddress }) });
  const story = new Story({ kube, temporal, temporalAddress, api });
  for (const [index, [title, step]] of story.steps.entries()) {
    say(`\n${index + 1}. ${title}`);
    say(`   ${await step()}`);
  }
  say(`\nThe audit trail, from ${api.url}/v1/audit:\n`);
  printAudit(await story.audit());
  return api;
}

function invite({ kubeconfig, temporalAddress }: local.Stack, api: local.Api, kubectl: string): void {
  say(`\nThe stack stays up until you press Ctrl-C.\n`);
  say(`  Dashboard   ${api.url}`);
  say(`  Kubeconfig  ${kubeconfig}`);
  say(`  Temporal    ${temporalAddress}\n`);
  say(`  ${kubectl} --kubeconfig ${kubeconfig} get wd,wrt,deploy,pdb,hpa`);
  say(`  node ${relative('.', local.cliPath())} explain orders -n default --server ${api.url}`);
  say(`  node ${relative('.', local.cliPath())} abort orders --kubeconfig ${kubeconfig}`);
}

const services: local.ManagedProcess[] = [];
const interrupted = Promise.race([once(process, 'SIGINT'), once(process, 'SIGTERM')]);
let stack: local.Stack | undefined;

async function main(): Promise<void> {
  const { values } = parseArgs({ options: { exit: { type: 'boolean' } } });
  say('Starting Postgres, Redis, etcd, kube-apiserver, kube-controller-manager and Temporal');
  stack = await local.startStack({ crds: await local.slipwayCrds() });
  const api = await play(stack, services);
  if (values.exit) return;
  invite(stack, api, await local.binary('kubectl'));
  await interrupted;
}

try {
  const finished = main().then(() => true);
  if (!(await Promise.race([finished, interrupted.then(() => false)]))) process.exitCode = 130;
} catch (error) {
  process.stderr.write(`\n${error instanceof Error ? error.message : String(error)}\n`);
  for (const service of services) process.stderr.write(`\n--- ${service.name} ---\n${service.tail(15)}\n`);
  process.exitCode = 1;
}
await Promise.all(services.map((service) => service.kill()));
await stack?.stop();
process.exit();
