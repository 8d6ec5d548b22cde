apiVersion: v2
name: slipway
description: Event-sourced control service for versioned Temporal workers. Install slipway-crds first.
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: '>=1.30.0-0'
