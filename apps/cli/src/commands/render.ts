import { Command, InvalidArgumentError } from 'commander';
import { VERSION_STATUSES } from '../../../../libs/contracts/src/names.js';
import { flag } from '../flags.js';
import type { RenderOptions } from '../manifests/render.js';
import { allowedKinds, baseNames, stripTemporalPrefix } from './controller.js';

function buildID(text: string): string {
  if (/^[a-zA-Z0-9]([\w.-]{0,61}[a-zA-Z0-9])?$/.test(text)) return text;
  throw new InvalidArgumentError('Expected a label value of at most 63 characters.');
}

async function render(options: RenderOptions & { filename: string[] }): Promise<void> {
  const [{ readManifests }, { Rendering }, { toYaml }] = await Promise.all([
    import('../manifests/read.js'),
    import('../manifests/render.js'),
    import('../manifests/write.js'),
  ]);
  const { objects, errors, notes } = new Rendering(await readManifests(options.filename), options);
  if (errors.length > 0) {
    process.stderr.write(errors.map((error) => `slipway: ${error}\n`).join(''));
    process.exitCode = 1;
    return;
  }
  process.stderr.write(notes.map((note) => `warning: ${note}\n`).join(''));
  process.stdout.write(toYaml(objects));
}

export function renderCommand(): Command {
  const command = new Command('render').description(
    'Validate manifests and print the Deployment and copies of each worker, without a cluster.',
  );
  for (const option of [
    flag('-f, --filename <file...>', 'YAML or JSON; - is standard input').makeOptionMandatory(),
    flag('--status <status>', 'the status of the build').choices(VERSION_STATUSES).default('Current'),
    flag('--build-id <id>', 'in place of the computed Build ID').argParser(buildID),
    flag('-n, --namespace <name>', 'of the manifests that name none').default('default'),
    allowedKinds().default(undefined, 'any but Secret'),
    ...baseNames(),
    stripTemporalPrefix(),
  ]) {
    command.addOption(option);
  }
  return command.action(render);
}
