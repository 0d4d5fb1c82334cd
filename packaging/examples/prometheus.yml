# Scrapes lull daemon --listen 127.0.0.1:9655. lull.token is a copy of the
# daemon's token that Prometheus may read, in this file's folder.
rule_files:
  - "*alerts.yml"

scrape_configs:
  - job_name: lull
    scrape_interval: 15s
    authorization:
      credentials_file: lull.token
    # For a daemon on another host:
    # scheme: https
    # tls_config: {ca_file: lull-ca.pem}
    static_configs:
      - targets: ["127.0.0.1:9655"]
