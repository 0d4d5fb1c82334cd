targets:
  - {name: a, cgroup: /sys/fs/cgroup/a, work_command: echo 1}
  - {name: b, unit: b}
  - {name: c, container: c}
  - {name: d, process: d}
jobs:
  - {name: nap, every: 1h, command: [sleep, "1"], user: root, dir: /, work: 1ops, timeout: 10m}
  - {name: disk, every: 1d, bench: [/var/tmp, --phases, "write,read"]}
watch: {tier: proc, sample_rate: 19, step: 5s, history: 15m, memory: 16MiB}
incidents: {drop: 0.3, hold: 10s, min_rate: 100kB, programs: 4, webhook: "http://127.0.0.1:8080/lull"}
retention: {age: 30d, size: 1GiB}
