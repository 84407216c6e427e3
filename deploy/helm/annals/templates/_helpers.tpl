{{- define "annals.name" -}}
{{- (contains "annals" .Release.Name | ternary .Release.Name (printf "%s-annals" .Release.Name)) | trunc 52 | trimSuffix "-" -}}
{{- end -}}

{{- define "annals.selector" -}}
app.kubernetes.io/name: annals
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "annals.metadata" -}}
name: {{ include "annals.name" . }}
labels:
  {{- include "annals.selector" . | nindent 2 }}
  app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
  app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end -}}

{{- define "annals.config" -}}
{{- $config := deepCopy .Values.config -}}
{{- if not $config.histories -}}
  {{- fail "config.histories is missing. See example-values.yaml" -}}
{{- end -}}
{{- if and (or $config.capture (not $config.kafka)) (gt (int .Values.replicas) 1) -}}
  {{- fail "with config.capture, or without config.kafka, set replicas to 1" -}}
{{- end -}}
{{- if $config.kafka -}}
  {{- $_ := set $config "kafka" (mergeOverwrite (dict
        "group.instance.id" "${env:POD_NAME}"
        "session.timeout.ms" (mul .Values.sessionTimeoutSeconds 1000)
        "num.standby.replicas" (max 0 (min .Values.standbys (sub .Values.replicas 1)))) $config.kafka) -}}
{{- end -}}
{{- $_ := set $config "data_dir" "/var/lib/annals/data" -}}
{{- $_ := set $config "http" (mergeOverwrite (dict) (default (dict) $config.http) (dict "host" "0.0.0.0" "port" 8080)) -}}
{{- $_ := set $config "state_memory" (printf "%dMB" (int .Values.memory.state)) -}}
{{- toYaml $config -}}
{{- end -}}
