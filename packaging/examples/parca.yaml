# Has Parca scrape lull daemon --listen 127.0.0.1:9655. lull.token is a copy of
# the daemon's token that Parca may read, in this file's folder.
object_storage:
  bucket: {type: FILESYSTEM, config: {directory: ./data}}

scrape_configs:
  - job_name: lull
    scrape_interval: 15s
    scrape_timeout: 20s
    authorization:
      credentials_file: lull.token
    # For one target instead of the machine:
    # params: {target: [db]}
    static_configs:
      - targets: ["127.0.0.1:9655"]
    profiling_config:
      pprof_config:
        lull: {enabled: true, path: /pprof/wall, delta: true}
        # These are on unless they are turned off, and Lull does not serve them.
        process_cpu: {enabled: false}
        memory: {enabled: false}
        block: {enabled: false}
        mutex: {enabled: false}
        goroutine: {enabled: false}
