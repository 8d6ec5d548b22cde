import { Command } from 'commander';
import { databaseUrl } from '../flags.js';

export function migrateCommand(): Command {
  return new Command('migrate')
    .description('Bring the database up to date. Both services also do this when they start.')
    .addOption(databaseUrl())
    .action(async (options: { databaseUrl: string }) => {
      const [{ migrate }, { createLogger }] = await Promise.all([import('#store'), import('#platform')]);
      const ran = await migrate(options.databaseUrl, createLogger('migrate', 'warn'));
      process.stdout.write(ran.length > 0 ? `Ran ${ran.join(', ')}.\n` : 'The database is up to date.\n');
    });
}
