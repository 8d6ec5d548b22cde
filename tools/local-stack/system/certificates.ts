import { generate } from 'selfsigned';
import { LOOPBACK } from './ports.js';

/** All PEM. */
export interface KeyPair {
  cert: string;
  key: string;
}

export interface Certificates {
  ca: string;
  server: KeyPair;
  client: KeyPair;
}

type Options = NonNullable<Parameters<typeof generate>[1]>;

const DNS_NAME = 2;
const IP_ADDRESS = 7;

/** A new CA, with a client certificate and a server certificate for `hosts`. */
export async function generateCertificates(hosts = [LOOPBACK, 'localhost']): Promise<Certificates> {
  const ca = await issue('local-stack-ca', {
    extensions: [
      { name: 'basicConstraints', cA: true, critical: true },
      { name: 'keyUsage', keyCertSign: true, critical: true },
    ],
  });
  const server = await issue('local-stack-server', {
    ca,
    extensions: [
      { name: 'extKeyUsage', serverAuth: true },
      {
        name: 'subjectAltName',
        altNames: hosts.map((host) =>
          /^[\d.]+$/.test(host) ? { type: IP_ADDRESS, ip: host } : { type: DNS_NAME, value: host },
        ),
      },
    ],
  });
  const client = await issue('local-stack-client', {
    ca,
    extensions: [{ name: 'extKeyUsage', clientAuth: true }],
  });
  return { ca: ca.cert, server, client };
}

async function issue(commonName: string, options: Options): Promise<KeyPair> {
  const subject = [{ name: 'commonName', value: commonName }];
  const pems = await generate(subject, { keyType: 'ec', algorithm: 'sha256', ...options });
  return { cert: pems.cert, key: pems.private };
}
