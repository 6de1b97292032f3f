apiVersion: v2
name: wasm-skill
description: Replicas of the wasm-skill MCP server, with a sandbox for each client
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.27.0-0"
