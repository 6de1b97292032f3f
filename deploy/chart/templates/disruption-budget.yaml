apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "wasm-skill.metadata" . | nindent 2 }}
spec:
  maxUnavailable: {{ .Values.disruptionBudget.maxUnavailable }}
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "wasm-skill.selector" . | nindent 6 }}
