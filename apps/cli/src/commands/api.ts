import { Command, type Option } from 'commander';
import type { ApiOptions } from '../../../api/src/options.js';
import * as flags from '../flags.js';
import { serve } from '../serve.js';
import { allowedKinds, stripTemporalPrefix } from './controller.js';

const { flag, UsageError } = flags;

function options(): Option[] {
  return [
    flags.databaseUrl(),
    flags.kubeconfig(),
    flag('--listen <address>', 'host:port, or :port for every interface')
      .argParser(flags.address)
      .default({ host: '127.0.0.1', port: 3000 }, '127.0.0.1:3000'),
    flag('--auth <mode>', 'check bearer tokens with the cluster, or trust everyone on loopback')
      .choices(['kubernetes', 'none'])
      .default('kubernetes'),
    flags.toggle('--allow-commands', "under --auth none, create commands with the API's own kubeconfig"),
    flag('--auth-cache-ttl <duration>', "how long the cluster's decisions are remembered")
      .argParser(flags.interval)
      .default(5000, '5s'),
    flag('--tls-cert-file <path>', 'serve HTTPS with this PEM certificate'),
    flag('--tls-key-file <path>', "the certificate's PEM key"),
    flag('--rate-limit <count>', 'requests a second from one address')
      .argParser(flags.positiveInteger)
      .default(2000),
    flag('--max-body-bytes <count>', 'the largest request body')
      .argParser(flags.positiveInteger)
      .default(2 * 1024 * 1024),
    flag('--send-timeout <duration>', 'how long the client of a stream or export may stop reading')
      .argParser(flags.interval)
      .default(30_000, '30s'),
    allowedKinds(),
    stripTemporalPrefix(),
    flags.logLevel(),
  ];
}

export function apiCommand(): Command {
  const command = new Command('api').description('Serve the REST API and the dashboard.');
  for (const option of options()) command.addOption(option);
  return command.action(async (given: ApiOptions) => {
    const { isLoopback } = await import('../../../api/src/http/loopback.js');
    if (given.auth === 'none' && !isLoopback(given.listen.host)) {
      throw new UsageError('--auth none needs --listen on a loopback address, such as 127.0.0.1:3000');
    }
    if (!given.tlsCertFile !== !given.tlsKeyFile) {
      throw new UsageError('--tls-cert-file and --tls-key-file must be given together');
    }
    await serve(async () => (await import('../../../api/src/index.js')).startApi(given));
  });
}
