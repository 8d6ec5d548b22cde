import { join } from 'node:path';
import { freeAddress } from '../system/ports.js';
import { defineServer, type Server } from './server.js';

export async function prepareEtcd(directory: string): Promise<{ server: Server; url: string }> {
  const url = `http://${await freeAddress()}`;
  const peerUrl = `http://${await freeAddress()}`;
  const server = defineServer('etcd', directory, {
    args: [
      `--data-dir=${join(directory, 'etcd')}`,
      `--listen-client-urls=${url}`,
      `--advertise-client-urls=${url}`,
      `--listen-peer-urls=${peerUrl}`,
      `--initial-advertise-peer-urls=${peerUrl}`,
      `--initial-cluster=default=${peerUrl}`,
      // A lone member still sits out one election timeout at start.
      '--heartbeat-interval=50',
      '--election-timeout=250',
    ],
    // etcd 3.4 refuses to start on Arm without this.
    env: process.arch === 'arm64' ? { ETCD_UNSUPPORTED_ARCH: 'arm64' } : {},
    ready: async () => (await fetch(`${url}/health`)).ok,
  });
  return { server, url };
}
