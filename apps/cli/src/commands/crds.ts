import { Command } from 'commander';
import type { Mode } from '#contracts';
import { mode } from '../flags.js';

export function crdsCommand(): Command {
  return new Command('crds')
    .description('Print the CustomResourceDefinitions as YAML.')
    .addOption(mode())
    .action(async (options: { mode: Mode }) => {
      const [{ customResourceDefinitions }, { stringify }] = await Promise.all([
        import('#contracts'),
        import('yaml'),
      ]);
      // kubectl reads YAML 1.1, in which more words need quotes.
      const style = { version: '1.1', aliasDuplicateObjects: false, lineWidth: 0 } as const;
      const documents = customResourceDefinitions(options.mode).map((crd) => `---\n${stringify(crd, style)}`);
      process.stdout.write(documents.join(''));
    });
}
