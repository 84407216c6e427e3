image:
  # Build it from deploy/Dockerfile, and push it where the cluster can pull it.
  repository: annals
  # The chart's appVersion when empty.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# Copies beyond a history's partition count only hold standbys. With a capture block there must be one.
replicas: 2
# Warm copies of each partition's state on other pods. At most replicas - 1 are used.
standbys: 1

# annals.yml. The chart adds data_dir, state_memory, http's host and port and, under kafka, group.instance.id and
# num.standby.replicas. The explorer shows data only with http.token.
# Write secrets as ${env:NAME} or ${file:PATH:KEY}. example-values.yaml has a whole one.
config: {}

secrets:
  # Existing Secrets whose keys become environment variables.
  env: []
  # Existing Secrets to mount at /etc/annals/secrets/NAME, such as trust stores.
  files: []

# In MiB. The container's request and limit are the sum.
memory:
  heap: 1024
  # RocksDB's cache and write buffers, outside the heap.
  state: 256
  # The JVM's own memory, threads, network buffers and RocksDB's compactions.
  overhead: 512
cpu: "1"
javaOptions: ""

# Only a cache of the changelogs, but a pod that keeps it restarts without restoring.
persistence:
  size: 10Gi
  storageClass: ""

# A pod that is back within this time keeps its partitions, and the others are not disturbed.
sessionTimeoutSeconds: 60

serviceAccountName: ""
podAnnotations: {}
nodeSelector: {}
tolerations: []
# When empty, pods prefer different nodes.
affinity: {}
