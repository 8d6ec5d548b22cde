apiVersion: v2
name: slipway-crds
description: The CustomResourceDefinitions of Slipway. They stay when the release is uninstalled.
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: '>=1.30.0-0'
