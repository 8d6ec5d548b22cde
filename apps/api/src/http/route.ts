import {
  applyDecorators,
  type ArgumentMetadata,
  Get,
  HttpCode,
  Injectable,
  type PipeTransform,
  Post,
} from '@nestjs/common';
import { z } from 'zod';
import { type FieldError, fieldErrors, type Route } from '#contracts';
import { InvalidRequest } from './problems.js';

/** Mounts a handler where the table of routes says. */
export function Serves({ method, path, status }: Route): MethodDecorator {
  const pattern = path.replaceAll(/\{(\w+)\}/g, ':$1');
  return applyDecorators(method === 'get' ? Get(pattern) : Post(pattern), HttpCode(status ?? 200));
}

export function parse<T>(schema: z.ZodType<T>, value: unknown, whole: string): T {
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  const errors = parsed.error.issues.flatMap((issue): FieldError[] =>
    issue.code === 'unrecognized_keys'
      ? issue.keys.map((key) => ({ path: [...issue.path, key], message: 'is not known' }))
      : fieldErrors(new z.ZodError([issue]), ...(issue.path.length === 0 ? [whole] : [])),
  );
  throw new InvalidRequest(errors);
}

@Injectable()
export class SchemaPipe implements PipeTransform {
  transform(value: unknown, { schema, type }: ArgumentMetadata): unknown {
    return schema instanceof z.ZodType ? parse(schema, value, type) : value;
  }
}
