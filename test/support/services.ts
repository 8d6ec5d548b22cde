import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as local from '../../tools/local-stack/index.js';
import type { Sandbox } from './scenario.js';

export type StartOptions = Partial<
  Pick<local.ControllerOptions, 'env' | 'kubeconfig' | 'databaseUrl' | 'redisUrl' | 'waitReady' | 'cli'>
>;

/** The built controller and API as child processes, which run until stopped or until the scenario ends. */
export function services(sandbox: Sandbox) {
  const { stack, namespace, temporalNamespace, databaseUrl, redisUrl, directory, defer } = sandbox;
  const started: local.ManagedProcess[] = [];

  function onStart(service: local.ManagedProcess): void {
    started.push(service);
    defer(() => service.stop(3000));
  }

  async function defaults() {
    const kubeconfig = await local.writeKubeconfig(stack.cluster, { user: 'slipway' });
    return { directory, databaseUrl, redisUrl, kubeconfig, onStart };
  }

  return {
    async startController(this: void, extraArgs: string[] = [], options: StartOptions = {}) {
      const args = local.withDefaultFlags(extraArgs, {
        '--namespace': namespace,
        '--watch-namespaces': namespace,
      });
      return local.startController({ ...(await defaults()), ...options, args });
    },

    async startApi(this: void, args: string[] = [], options: StartOptions = {}) {
      return local.startApi({ ...(await defaults()), ...options, args });
    },

    printOutput(this: void): void {
      const recent = started.filter((service, index) => service.running() || index >= started.length - 2);
      for (const service of recent) {
        process.stderr.write(
          `\n--- ${service.name} (pid ${service.pid}, ${namespace}) ---\n${service.tail()}\n`,
        );
      }
      const logged = readFileSync(join(stack.directory, 'temporal.log'), 'utf8')
        .split('\n')
        .filter((line) => line.includes(temporalNamespace) && !line.includes('grpc_code=NotFound'));
      process.stderr.write(`\n--- temporal (${temporalNamespace}) ---\n${logged.slice(-20).join('\n')}\n`);
    },
  };
}
