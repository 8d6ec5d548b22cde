import { isIPv4 } from 'node:net';

export function isLoopback(host = ''): boolean {
  return /^(localhost|::1|\[::1\])$/i.test(host) || (isIPv4(host) && host.startsWith('127.'));
}
