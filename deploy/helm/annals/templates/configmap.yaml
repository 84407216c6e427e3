apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "annals.metadata" . | nindent 2 }}
data:
  annals.yml: |
    {{- include "annals.config" . | nindent 4 }}
