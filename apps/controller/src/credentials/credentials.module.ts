import { Module } from '@nestjs/common';
import { Endpoints } from './endpoints.js';
import { Secrets } from './secrets.js';

@Module({ providers: [Secrets, Endpoints], exports: [Secrets, Endpoints] })
export class CredentialsModule {}
