import { Module } from '@nestjs/common';
import { Pods } from './pods.js';
import { Prometheus } from './prometheus.js';

@Module({ providers: [Pods, Prometheus], exports: [Pods, Prometheus] })
export class SignalsModule {}
