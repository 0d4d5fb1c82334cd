# A configuration for lull daemon --config. Every key is optional. lull daemon check FILE tests it.

targets:
  - name: db
    unit: postgresql@15-main.service
  - name: cache
    container: redis
  - name: batch
    cgroup: /batch.slice
  - name: backup
    process: rsync

jobs:
  - name: disk
    every: 1d
    bench: [/var/tmp, --phases, "write,read", --size, 256MiB, --repeat, 3]
    timeout: 10m
  - name: tree
    every: 6h
    command: [sh, -c, "tar cf - /usr/share | wc -c"]
    user: nobody

# The rest are the defaults.
watch:
  sample_rate: 19
  budget: 1%
  step: 5s
  history: 15m
  memory: 16MiB

incidents:
  drop: 0.3
  hold: 10s
  min_rate: 100kB
  programs: 4
  pods: 64

retention:
  age: 30d
  size: 1GiB
