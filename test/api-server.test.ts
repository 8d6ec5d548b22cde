import { writeFile } from 'node:fs/promises';
import http from 'node:http';
import https from 'node:https';
import { expect, test } from 'vitest';
import { eventually, freeAddress, generateCertificates, scenario } from './support/index.js';
import { openRecorder, workerObserved, workerUrl } from './support/recorded-history.js';

const s = await scenario();
const record = await openRecorder(s);
await record('shop/orders', workerObserved());

const reader = `reader_${s.namespace.slice(-6)}`;
await s.sql(
  `CREATE ROLE ${reader} LOGIN PASSWORD 'x'; GRANT SELECT ON ALL TABLES IN SCHEMA public TO ${reader}`,
);
const direct = new URL(s.databaseUrl);
const database = await s.tcpProxy(direct.host);
const api = await s.startApi(['--max-body-bytes', '1000', '--rate-limit', '20'], {
  databaseUrl: `postgres://${reader}:x@${database.address}${direct.pathname}`,
});

function answerTo(url: string, options: https.RequestOptions): Promise<http.IncomingMessage> {
  return new Promise((resolve, reject) => {
    (url.startsWith('https') ? https : http)
      .get(url, options, (answer) => resolve(answer.resume()))
      .on('error', reject);
  });
}

test('a read-only role is enough', async () => {
  expect(await api.get('/v1/workers')).toMatchObject({ items: [{ name: 'orders' }] });
});

test('answers carry the security headers', async () => {
  for (const path of ['/docs', '/v1/audit?format=csv', '/missing']) {
    const { headers } = await api.request(path);
    expect(headers.get('content-security-policy')).toContain("default-src 'none'");
    expect(headers.get('x-content-type-options')).toBe('nosniff');
    expect(headers.get('cache-control')).toBe('no-store');
  }
});

test.each([
  ['localhost:1', 200],
  ['[::1]:3000', 200],
  ['rebound.example', 403],
  ['127.0.0.1.example', 403],
])('under --auth none, the Host %s gets %d', async (host, status) => {
  expect((await answerTo(`${api.url}/v1/workers`, { headers: { host } })).statusCode).toBe(status);
});

test.each([
  ['too large', JSON.stringify({ padding: 'x'.repeat(2000) }), 413],
  ['not JSON', '{', 400],
  ['not an object', '[]', 400],
])('a body that is %s is a problem', async (_what, body, status) => {
  const init = { method: 'POST', body, headers: { 'content-type': 'application/json' } };
  expect((await api.request(`${workerUrl('shop/orders')}/plan`, init)).body).toMatchObject({ status });
});

test('too many requests are refused, but not probes', async () => {
  const refused = await eventually(async () => {
    const answers = await Promise.all(Array.from({ length: 50 }, () => api.request('/docs')));
    return answers.find(({ status }) => status === 429) ?? false;
  });
  expect(refused.body).toMatchObject({ status: 429 });
  expect(refused.headers.get('retry-after')).toBeTruthy();
  expect((await api.request('/healthz')).status).toBe(200);
});

test('without its database the API is alive but not ready, and then recovers', async () => {
  await database.setMode('refuse');
  await eventually(async () => (await api.request('/v1/workers')).status === 503);
  expect([(await api.request('/healthz')).status, (await api.request('/readyz')).status]).toEqual([200, 503]);
  await database.setMode('pass');
  await eventually(() => api.get('/v1/workers'));
});

test('TLS is served with the given certificate', async () => {
  const { ca, server } = await generateCertificates();
  const [cert, key, address] = [`${s.directory}/tls.crt`, `${s.directory}/tls.key`, await freeAddress()];
  await Promise.all([writeFile(cert, server.cert), writeFile(key, server.key)]);
  await s.startApi(['--listen', address, '--tls-cert-file', cert, '--tls-key-file', key], {
    waitReady: false,
  });
  const answer = await eventually(() => answerTo(`https://${address}/v1/workers`, { ca }));
  expect([answer.statusCode, answer.headers['strict-transport-security']]).toEqual([200, expect.any(String)]);
});

test.each([
  [['--auth', 'none', '--listen', ':3000'], 2, 'loopback'],
  [['--tls-cert-file', 'a.crt'], 2, '--tls-key-file'],
  [['--kubeconfig', `${s.directory}/absent`], 1, 'kubeconfig'],
  [['--auth', 'none', '--listen', new URL(api.url).host], 1, 'cannot listen'],
])('slipway api %j ends with one line', async (args, code, text) => {
  const result = await s.runCli(['api', '--database-url', s.databaseUrl, ...args]);
  expect(result).toMatchObject({
    code,
    stderr: expect.stringMatching(new RegExp(`^slipway: .*${text}.*\n$`)),
  });
});
