image:
  # Required: where you have pushed what deploy/Dockerfile builds.
  repository: ""
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# Who may connect. Set one or both.
clients:
  # A Secret whose key clients.json is the list. Its workspaces must be absolute paths of folders below /data/users.
  # Make each folder before you list it: while one is missing, the server refuses every request.
  secretName: ""
oidc:
  issuer: ""
  audience: ""

# The names under which clients reach the server, beside those of its Service.
hosts: []
# Further flags of `wasm-skill mcp`, such as grants and shares.
extraArgs: []
# Such as OTEL_EXPORTER_OTLP_ENDPOINT, or the values of secrets.
extraEnv: []

# The state folder and the workspaces. docs/deploy.md says what the volume must offer.
volume:
  existingClaim: ""
  storageClassName: ""
  size: 100Gi

# Guests may hold totalMemory. The limit must leave about 1Gi beyond that.
totalMemory: 3GiB
resources:
  requests:
    cpu: "2"
    memory: 4Gi
    ephemeral-storage: 2Gi
  limits:
    memory: 4Gi
    ephemeral-storage: 8Gi

# After SIGTERM a pod serves on for drainSeconds, and its calls then get graceSeconds.
drainSeconds: 10
graceSeconds: 65

# Used without autoscaling.
replicas: 3
autoscaling:
  enabled: true
  minReplicas: 3
  maxReplicas: 20
  cpuPercent: 60
disruptionBudget:
  maxUnavailable: 1

networkPolicy:
  enabled: true
  # NetworkPolicy peers. The default is every pod of the release's namespace.
  clients:
    - podSelector: {}
  monitors:
    - podSelector: {}
  # Lets pods reach port 443 of public addresses: the provider, package indexes and granted hosts.
  publicHttps: true
  # Further egress rules, as for a collector or a provider inside the cluster.
  extraEgress: []

nodeSelector: {}
tolerations: []
