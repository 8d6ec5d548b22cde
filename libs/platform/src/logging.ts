import type { LoggerService } from '@nestjs/common';
import { type Level, type Logger as Pino, pino } from 'pino';
import { messageOf } from './errors.js';

export type LogLevel = Level;
export type Logger = Pino;

/** The injection token of the `Logger`. */
export const LOGGER = Symbol('Logger');

/** JSON lines on standard output. Of an error only the message is logged: drivers attach whole statements. */
export function createLogger(service: string, level: LogLevel): Logger {
  return pino({
    level,
    base: { service },
    timestamp: pino.stdTimeFunctions.isoTime,
    formatters: { level: (label) => ({ level: label }) },
    serializers: { err: messageOf, error: messageOf },
  });
}

/** Nest's start-up chatter is for debugging; a failure to start is reported by the command, in one line. */
export function nestLogger(logger: Logger): LoggerService {
  const debug = (message: unknown): void => logger.debug(messageOf(message));
  return { log: debug, error: debug, warn: (message: unknown) => logger.warn(messageOf(message)) };
}

/** Logs a lasting fault when it starts, changes and ends, and not at each retry. */
export class FaultLog {
  private current: string | undefined;

  constructor(
    private readonly logger: Logger,
    private readonly subject: string,
  ) {}

  get fault(): string | undefined {
    return this.current;
  }

  failed(error: unknown): void {
    const fault = `${this.subject}: ${messageOf(error)}`;
    if (fault !== this.current) this.logger.warn(fault);
    this.current = fault;
  }

  recovered(): void {
    if (this.current !== undefined) this.logger.info(`${this.subject}: recovered`);
    this.current = undefined;
  }
}
