image:
  # The name that `make image` gives. Import that image on each node, or name a registry of your own.
  repository: localhost/lull
  # The chart's appVersion, if it is empty.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# The daemon's configuration. It is kept in a Secret, since an endpoint's address or headers may be one.
config: {}

# The folder on each node for recordings and incidents. It outlasts the pod, and the release.
stateDir: /var/lib/lull-kubernetes

# Metrics and the read-only API are served with TLS, and need the token.
port: 9655
# A Secret of yours with the keys token, tls.crt, tls.key and ca.crt. If it is empty, the chart makes one,
# which upgrades keep. Give one if you render the chart without a cluster, or each rendering has a new token.
accessSecret: ""
# The name in the certificate, which Prometheus checks.
serverName: lull

# For the Prometheus Operator.
podMonitor:
  enabled: false
  labels: {}

capabilities:
  # Loads the BPF programs, takes samples, and joins the node's cgroup namespace to see other pods' limits.
  - SYS_ADMIN
  # Reads other processes' mappings, and the names of their containers.
  - SYS_PTRACE
  # Reads other users' programs for their symbols.
  - DAC_READ_SEARCH
  # Names the kernel's functions.
  - SYSLOG
  # Maps the rings for user stacks. Linux 5.10 needs SYS_RESOURCE as well.
  - IPC_LOCK

# There is no limit on CPU, since a recorder that is held back loses events.
resources:
  requests: {cpu: 50m, memory: 128Mi}
  limits: {memory: 512Mi}

nodeSelector:
  kubernetes.io/os: linux
tolerations:
  - operator: Exists
priorityClassName: ""
podAnnotations: {}
