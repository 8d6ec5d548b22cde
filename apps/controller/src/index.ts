import type { RunningService } from '#platform';
import type { ControllerOptions } from './options.js';
export function startController(_options: ControllerOptions): Promise<RunningService> {
  return Promise.reject(new Error('the controller is not wired yet'));
}
