import { register } from 'node:module';
import { isMainThread } from 'node:worker_threads';

// Given to a controller with --import. It replaces one piece of the built code as that is loaded.

if (isMainThread) register(import.meta.url);

const { file, find, replace } = JSON.parse(process.env.BREAK_CODE);

export async function load(url, context, nextLoad) {
  const loaded = await nextLoad(url, context);
  if (!url.endsWith(`/dist/${file}`)) return loaded;
  const parts = String(loaded.source).split(find);
  if (parts.length !== 2) throw new Error(`${file} has "${find}" ${parts.length - 1} times, and not once`);
  return { ...loaded, source: parts.join(replace) };
}
