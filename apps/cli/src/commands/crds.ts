import { Command } from 'commander';
import type { Mode } from '#contracts';
import { mode } from '../flags.js';

export function crdsCommand(): Command {
  return new Command('crds')
    .description('Print the CustomResourceDefinitions as YAML.')
    .addOption(mode())
    .action(async (options: { mode: Mode }) => {
      const [{ customResourceDefinitions }, { toYaml }] = await Promise.all([
        import('#contracts'),
        import('../manifests/write.js'),
      ]);
      process.stdout.write(toYaml(customResourceDefinitions(options.mode)));
    });
}
