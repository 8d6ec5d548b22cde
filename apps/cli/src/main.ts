#!/usr/bin/env node
import { createRequire } from 'node:module';
import { Command, CommanderError } from 'commander';
import { apiCommand } from './commands/api.js';
import { clientCommands } from './commands/clients.js';
import { controllerCommand } from './commands/controller.js';
import { crdsCommand } from './commands/crds.js';
import { migrateCommand } from './commands/migrate.js';
import { rebuildCommand } from './commands/rebuild.js';
import { renderCommand } from './commands/render.js';
import { rolloutCommands } from './commands/rollouts.js';
import { UsageError } from './flags.js';

// Commands import what they need when they run: everything at once would take seconds, even for --help.

const { version } = createRequire(import.meta.url)('../../../../package.json') as { version: string };

const program = new Command('slipway')
  .description('A control service for versioned Temporal workers on Kubernetes.')
  .version(version)
  .exitOverride()
  .configureOutput({ outputError: () => undefined });

for (const command of [
  controllerCommand(),
  apiCommand(),
  ...clientCommands(),
  ...rolloutCommands(),
  renderCommand(),
  crdsCommand(),
  migrateCommand(),
  rebuildCommand(),
]) {
  program.addCommand(command.copyInheritedSettings(program));
}

function exitCodeOf(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
  return error instanceof UsageError ? 2 : 1;
}

// A reader such as `head` may leave early, which is no failure.
process.stdout.on('error', (error: NodeJS.ErrnoException) => process.exit(error.code === 'EPIPE' ? 0 : 1));

try {
  await program.parseAsync();
} catch (error) {
  const code = exitCodeOf(error);
  const showedHelp = error instanceof CommanderError && error.code === 'commander.help';
  if (code !== 0 && !showedHelp) {
    const message = (error instanceof Error ? error.message : String(error)).replace(/^error: /, '');
    process.stderr.write(`slipway: ${message.replaceAll(/\s*\n\s*/g, ' ')}\n`);
  }
  // A service that failed to start may have left sockets open.
  process.stdout.write('', () => process.exit(code));
}
