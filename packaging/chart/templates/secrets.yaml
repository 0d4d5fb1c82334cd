apiVersion: v1
kind: Secret
metadata:
  name: {{ .Release.Name }}-config
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "lull.labels" . | nindent 4 }}
data:
  lull.yaml: {{ toYaml .Values.config | b64enc }}
{{- if not .Values.accessSecret }}
---
apiVersion: v1
kind: Secret
metadata:
  name: {{ include "lull.accessSecret" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "lull.labels" . | nindent 4 }}
data:
  {{- with lookup "v1" "Secret" .Release.Namespace (include "lull.accessSecret" .) }}
  {{- toYaml .data | nindent 2 }}
  {{- else }}
  {{- $authority := genCA "lull-ca" 3650 }}
  {{- $certificate := genSignedCert .Values.serverName nil (list .Values.serverName) 3650 $authority }}
  token: {{ randAlphaNum 32 | b64enc }}
  ca.crt: {{ $authority.Cert | b64enc }}
  tls.crt: {{ $certificate.Cert | b64enc }}
  tls.key: {{ $certificate.Key | b64enc }}
  {{- end }}
{{- end }}
