apiVersion: v1
kind: Service
metadata:
  {{- include "annals.metadata" . | nindent 2 }}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    {{- include "annals.selector" . | nindent 4 }}
  ports:
    - {name: http, port: 8080, targetPort: http}
