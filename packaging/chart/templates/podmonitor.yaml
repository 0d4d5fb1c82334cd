{{- if .Values.podMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: {{ .Release.Name | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- merge (include "lull.labels" . | fromYaml) .Values.podMonitor.labels | toYaml | nindent 4 }}
spec:
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels: {{- include "lull.selector" . | nindent 6 }}
  podMetricsEndpoints:
    - port: https
      scheme: https
      # A series about a pod keeps that pod's namespace and container, and does not get Lull's.
      honorLabels: true
      authorization:
        credentials: {name: {{ include "lull.accessSecret" . | quote }}, key: token}
      tlsConfig:
        serverName: {{ .Values.serverName | quote }}
        ca:
          secret: {name: {{ include "lull.accessSecret" . | quote }}, key: ca.crt}
      relabelings:
        - {sourceLabels: [__meta_kubernetes_pod_node_name], targetLabel: instance}
{{- end }}
