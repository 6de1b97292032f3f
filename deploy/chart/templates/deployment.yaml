{{- if not (or .Values.clients.secretName .Values.oidc.issuer) }}
{{- fail "say who may connect: set clients.secretName or oidc.issuer" }}
{{- end }}
{{- $name := include "wasm-skill.name" . }}
{{- $inNamespace := printf "%s.%s" $name .Release.Namespace }}
{{- $ownHosts := list $name $inNamespace (printf "%s.svc" $inNamespace) (printf "%s.svc.cluster.local" $inNamespace) }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "wasm-skill.metadata" . | nindent 2 }}
spec:
  {{- if not .Values.autoscaling.enabled }}
  replicas: {{ .Values.replicas }}
  {{- end }}
  strategy:
    rollingUpdate:
      maxUnavailable: 0
  selector:
    matchLabels:
      {{- include "wasm-skill.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "wasm-skill.selector" . | nindent 8 }}
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9464"
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: {{ add .Values.drainSeconds .Values.graceSeconds 15 }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        # Otherwise each start would change the mode of every user's file.
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile:
          type: RuntimeDefault
      imagePullSecrets: {{ toJson .Values.image.pullSecrets }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "wasm-skill.selector" . | nindent 14 }}
      initContainers:
        # Each pod gets its own copy of the image's cache, which it can add to.
        - name: prepare
          {{- include "wasm-skill.container" . | nindent 10 }}
          command: [sh, -ec, "cp -RT /cache /work/cache; mkdir -p /data/users /data/workspaces"]
          volumeMounts:
            - { name: work, mountPath: /work }
            - { name: data, mountPath: /data }
      containers:
        - name: wasm-skill
          {{- include "wasm-skill.container" . | nindent 10 }}
          args:
            - mcp
            - --replica
            - --listen=0.0.0.0:8765
            - --metrics=0.0.0.0:9464
            - --log-format=json
            - --drain={{ .Values.drainSeconds }}s
            - --grace={{ .Values.graceSeconds }}s
            - {{ printf "--total-memory=%s" .Values.totalMemory | quote }}
            {{- range concat $ownHosts .Values.hosts }}
            - {{ printf "--accept-host=%s" . | quote }}
            {{- end }}
            {{- if .Values.clients.secretName }}
            - --clients=/clients/clients.json
            {{- end }}
            {{- if .Values.oidc.issuer }}
            - {{ printf "--oidc-issuer=%s" .Values.oidc.issuer | quote }}
            - {{ printf "--oidc-audience=%s" (required "set oidc.audience" .Values.oidc.audience) | quote }}
            - --workspaces=/data/workspaces
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          env:
            - { name: WASM_SKILL_CACHE, value: /work/cache }
            {{- range .Values.extraEnv }}
            - {{ toJson . }}
            {{- end }}
          ports:
            - { name: mcp, containerPort: 8765 }
            - { name: metrics, containerPort: 9464 }
          startupProbe:
            httpGet: { path: /healthz, port: mcp }
            periodSeconds: 1
            failureThreshold: 60
          readinessProbe:
            httpGet: { path: /readyz, port: mcp }
            periodSeconds: 2
            timeoutSeconds: 2
          livenessProbe:
            httpGet: { path: /healthz, port: mcp }
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          volumeMounts:
            - { name: work, mountPath: /work }
            - { name: tmp, mountPath: /tmp }
            - { name: data, mountPath: /data }
            {{- if .Values.clients.secretName }}
            - { name: clients, mountPath: /clients, readOnly: true }
            {{- end }}
      volumes:
        - { name: work, emptyDir: {} }
        - { name: tmp, emptyDir: {} }
        - name: data
          persistentVolumeClaim:
            claimName: {{ .Values.volume.existingClaim | default $name | quote }}
        {{- if .Values.clients.secretName }}
        - name: clients
          secret:
            secretName: {{ .Values.clients.secretName | quote }}
        {{- end }}
