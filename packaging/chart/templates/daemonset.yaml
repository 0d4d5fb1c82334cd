apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: {{ .Release.Name | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "lull.labels" . | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "lull.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "lull.labels" . | nindent 8 }}
      annotations:
        checksum/config: {{ toYaml .Values.config | sha256sum }}
        {{- with .Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      hostPID: true
      # Names come from the node, so Lull has no use for the API server.
      automountServiceAccountToken: false
      enableServiceLinks: false
      imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      {{- with .Values.priorityClassName }}
      priorityClassName: {{ . | quote }}
      {{- end }}
      containers:
        - name: lull
          image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion | toString) | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - daemon
            - --config=/etc/lull/config/lull.yaml
            - --listen=:{{ .Values.port }}
            - --tls-cert=/etc/lull/access/tls.crt
            - --tls-key=/etc/lull/access/tls.key
          ports:
            - {name: https, containerPort: {{ .Values.port }}}
          readinessProbe:
            httpGet: {path: /healthz, port: https, scheme: HTTPS}
            timeoutSeconds: 5
          # It is slow to give up, since a node in trouble is when the recorder's history matters.
          livenessProbe:
            httpGet: {path: /healthz, port: https, scheme: HTTPS}
            timeoutSeconds: 10
            periodSeconds: 30
            failureThreshold: 10
          resources: {{ toJson .Values.resources }}
          securityContext:
            runAsUser: 0
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
              add: {{ toJson .Values.capabilities }}
            seccompProfile: {type: RuntimeDefault}
            # The default profile hides the mappings and the root of every process outside it.
            appArmorProfile: {type: Unconfined}
          volumeMounts:
            - {name: cgroups, mountPath: /sys/fs/cgroup, readOnly: true}
            - {name: state, mountPath: /var/lib/lull}
            - {name: access, mountPath: /var/lib/lull/token, subPath: token, readOnly: true}
            - {name: access, mountPath: /etc/lull/access, readOnly: true}
            - {name: config, mountPath: /etc/lull/config, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: cgroups
          hostPath: {path: /sys/fs/cgroup, type: Directory}
        - name: state
          hostPath: {path: {{ required "stateDir must name a folder on the nodes" .Values.stateDir | quote }}, type: DirectoryOrCreate}
        - name: access
          secret: {secretName: {{ include "lull.accessSecret" . | quote }}, defaultMode: 256}
        - name: config
          secret: {secretName: {{ .Release.Name }}-config, defaultMode: 256}
        - name: tmp
          emptyDir: {}
