import { readdir, readFile } from 'node:fs/promises';
import { expect, test } from 'vitest';
import { openScenario } from './support/index.js';

// tools/make-dump.ts adds a folder for each release. A released one is never made again.
const FIXTURES = new URL('fixtures/stored-data/', import.meta.url);

test.for(await readdir(FIXTURES))(
  'a database of release %s tells the same history',
  async (release, { onTestFinished }) => {
    const s = await openScenario();
    onTestFinished(s.close);
    const read = (name: string) => readFile(new URL(`${release}/${name}`, FIXTURES), 'utf8');
    const slipway = (...args: string[]) => s.runCli([...args, '--database-url', s.databaseUrl]);
    const answers = (await read('answers.ndjson'))
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));

    await s.sql(await read('dump.sql'));
    expect(await slipway('migrate')).toMatchObject({ code: 0 });
    const api = await s.startApi();
    // A later release may add fields to an answer, and may change none.
    const expectSameAnswers = async () => {
      for (const [path, answer] of answers) expect(await api.get(path), path).toMatchObject(answer);
    };
    await expectSameAnswers();

    await s.sql('TRUNCATE workers, placements, audit, checkpoints');
    expect(await slipway('rebuild')).toMatchObject({ code: 0 });
    expect(await s.sql('SELECT FROM placements')).not.toEqual([]);
    await expectSameAnswers();
  },
);
