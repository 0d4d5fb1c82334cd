{{- define "lull.selector" -}}
app.kubernetes.io/name: lull
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "lull.labels" -}}
{{ include "lull.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "lull.accessSecret" -}}
{{ .Values.accessSecret | default (printf "%s-access" .Release.Name) }}
{{- end }}
