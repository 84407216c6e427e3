{{- $memory := printf "%dMi" (add .Values.memory.heap .Values.memory.state .Values.memory.overhead) -}}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  {{- include "annals.metadata" . | nindent 2 }}
spec:
  serviceName: {{ include "annals.name" . }}
  replicas: {{ .Values.replicas }}
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      {{- include "annals.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "annals.selector" . | nindent 8 }}
      annotations:
        checksum/config: {{ include "annals.config" . | sha256sum | quote }}
        {{- with .Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      {{- with .Values.serviceAccountName }}
      serviceAccountName: {{ . | quote }}
      {{- end }}
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      imagePullSecrets: {{ toJson .Values.image.pullSecrets }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      affinity:
        {{- if .Values.affinity }}
        {{- toYaml .Values.affinity | nindent 8 }}
        {{- else }}
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels:
                    {{- include "annals.selector" . | nindent 20 }}
        {{- end }}
      containers:
        - name: annals
          image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion | toString) | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args: [run, --config, /etc/annals/annals.yml]
          env:
            - name: POD_NAME
              valueFrom:
                fieldRef: {fieldPath: metadata.name}
            - name: ANNALS_JAVA_OPTS
              value: {{ printf "-Xmx%dm %s" (int .Values.memory.heap) .Values.javaOptions | trim | quote }}
          {{- with .Values.secrets.env }}
          envFrom:
            {{- range . }}
            - secretRef: {name: {{ quote . }}}
            {{- end }}
          {{- end }}
          ports:
            - {name: http, containerPort: 8080}
          startupProbe:
            httpGet: {path: /health/live, port: http}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /health/live, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /health/ready, port: http}
            timeoutSeconds: 5
          resources:
            requests: {cpu: {{ quote .Values.cpu }}, memory: {{ $memory }}}
            limits: {memory: {{ $memory }}}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: state, mountPath: /var/lib/annals}
            - {name: config, mountPath: /etc/annals/annals.yml, subPath: annals.yml, readOnly: true}
            # RocksDB and the compression codecs unpack their libraries here.
            - {name: tmp, mountPath: /tmp}
            {{- range $number, $name := .Values.secrets.files }}
            - {name: secret-{{ $number }}, mountPath: {{ printf "/etc/annals/secrets/%s" $name | quote }}, readOnly: true}
            {{- end }}
      volumes:
        - name: config
          configMap: {name: {{ include "annals.name" . }}}
        - name: tmp
          emptyDir: {}
        {{- range $number, $name := .Values.secrets.files }}
        - name: secret-{{ $number }}
          secret: {secretName: {{ quote $name }}}
        {{- end }}
  volumeClaimTemplates:
    - metadata:
        name: state
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.persistence.storageClass }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests:
            storage: {{ .Values.persistence.size }}
