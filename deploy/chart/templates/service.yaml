apiVersion: v1
kind: Service
metadata:
  {{- include "wasm-skill.metadata" . | nindent 2 }}
spec:
  selector:
    {{- include "wasm-skill.selector" . | nindent 4 }}
  ports:
    - { name: mcp, port: 8765, targetPort: mcp, appProtocol: http }
