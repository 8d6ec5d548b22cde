import { writeFile } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import { bundleWorkflowCode } from '@temporalio/worker';

// A step of the image's build. Bundling in the pod would double the time that a sleeping build takes to poll again.

const [target] = process.argv.slice(2);
if (!target) throw new Error('Name the file to write the bundle to');

const workflowsPath = fileURLToPath(new URL('workflows.ts', import.meta.url));
await writeFile(target, (await bundleWorkflowCode({ workflowsPath })).code);
