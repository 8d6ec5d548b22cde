import * as local from '../../tools/local-stack/index.js';
import type { Sandbox } from './scenario.js';

export interface CommandOptions {
  stdin?: string;
  env?: NodeJS.ProcessEnv;
}

export interface ToolOptions extends CommandOptions {
  kubeconfig?: string;
  /** Returns a non-zero exit as a result, where it would be thrown. */
  allowFailure?: boolean;
}

/** Command-line tools, pointed at the scenario's own namespaces. */
export async function commands({ stack, namespace, temporalNamespace, directory }: Sandbox) {
  const adminKubeconfig = await local.writeKubeconfig(stack.cluster, { namespace });

  const tool =
    (name: local.BinaryName) =>
    async (args: string[], options: ToolOptions = {}): Promise<local.RunResult> => {
      const env = local.isolatedEnv(directory, {
        KUBECONFIG: options.kubeconfig ?? adminKubeconfig,
        TEMPORAL_ADDRESS: stack.temporalAddress,
        TEMPORAL_NAMESPACE: temporalNamespace,
        ...options.env,
      });
      const result = await local.run(await local.binary(name), args, { env, stdin: options.stdin });
      if (result.code === 0 || options.allowFailure) return result;
      throw new Error(`${name} ${args.join(' ')} failed: ${result.stderr || result.stdout}`);
    };

  return {
    kubectl: tool('kubectl'),
    helm: tool('helm'),
    temporalCli: tool('temporal'),
    /** A non-zero exit is a result, since exit codes are part of what is tested. */
    runCli: (args: string[], options: CommandOptions = {}) => local.runCli(args, { directory, ...options }),
  };
}
