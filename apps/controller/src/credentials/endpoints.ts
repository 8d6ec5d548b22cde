import { createPrivateKey, X509Certificate } from 'node:crypto';
import { rootCertificates } from 'node:tls';
import { Injectable } from '@nestjs/common';
import type { KeyRef, TemporalEndpoint } from '#contracts';
import type { Endpoint } from '#temporal';
import { SecretProblem, Secrets } from './secrets.js';

/** Parsing a key pair for every call would cost more than the call. */
const checked = new WeakSet<Buffer>();

function check(
  pem: Buffer,
  problem: string,
  holds: (certificate: X509Certificate) => boolean = () => true,
): Buffer {
  try {
    if (checked.has(pem) || holds(new X509Certificate(pem))) checked.add(pem);
  } catch {
    // OpenSSL's own words say less than `problem` does.
  }
  if (!checked.has(pem)) throw new SecretProblem(problem);
  return pem;
}

/** Turns an endpoint into the address and credentials that reach it now. */
@Injectable()
export class Endpoints {
  constructor(private readonly secrets: Secrets) {}

  /** `namespace` is the worker's, where its Secrets are. */
  async resolve(namespace: string, { connection, temporalNamespace }: TemporalEndpoint): Promise<Endpoint> {
    const { hostPort, tls, mutualTLSSecretRef, apiKeySecretRef } = connection;
    const plain = { address: hostPort, namespace: temporalNamespace };
    if (!(tls?.serverName ?? tls?.caCertSecretRef ?? mutualTLSSecretRef ?? apiKeySecretRef)) return plain;

    const client = mutualTLSSecretRef && (await this.keyPair(namespace, mutualTLSSecretRef.name));
    const authorities = [
      mutualTLSSecretRef && (await this.secrets.read(namespace, mutualTLSSecretRef.name)).get('ca.crt'),
      tls?.caCertSecretRef && (await this.authority(namespace, tls.caCertSecretRef.name)),
    ].flatMap((pem) => (pem?.length ? [pem.toString()] : []));
    const ca =
      authorities.length > 0 ? Buffer.from([...authorities, ...rootCertificates].join('\n')) : undefined;
    const apiKey = apiKeySecretRef && (await this.apiKey(namespace, apiKeySecretRef));
    return { ...plain, tls: { serverName: tls?.serverName, ca, client }, apiKey };
  }

  private async authority(namespace: string, name: string): Promise<Buffer> {
    return check(
      await this.secrets.value(namespace, name, 'ca.crt'),
      `ca.crt of Secret ${name} is not a PEM certificate`,
    );
  }

  private async keyPair(namespace: string, name: string): Promise<{ crt: Buffer; key: Buffer }> {
    const crt = await this.secrets.value(namespace, name, 'tls.crt');
    const key = await this.secrets.value(namespace, name, 'tls.key');
    const problem = `tls.crt and tls.key of Secret ${name} are not a PEM certificate and its key`;
    return {
      crt: check(crt, problem, (certificate) => certificate.checkPrivateKey(createPrivateKey(key))),
      key,
    };
  }

  private async apiKey(namespace: string, { name, key }: KeyRef): Promise<string> {
    // `echo` leaves a newline. Anything else that a header cannot hold would be quoted in gRPC's error.
    const text = (await this.secrets.value(namespace, name, key)).toString().trim();
    if (!/^[ -~]+$/.test(text))
      throw new SecretProblem(`key ${key} of Secret ${name} is not one line of ASCII text`);
    return text;
  }
}
