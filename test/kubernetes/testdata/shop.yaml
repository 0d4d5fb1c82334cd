apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      automountServiceAccountToken: false
      containers:
        - name: app
          image: localhost/busybox:1
          command: [busybox, dd, if=/dev/zero, of=/dev/null, bs=64k]
          securityContext: {runAsUser: 1000}
          resources: {limits: {cpu: 200m}}
