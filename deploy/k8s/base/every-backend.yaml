# What every service but the console has.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: every-backend
spec:
  template:
    metadata:
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9090"
        prometheus.io/path: /metrics
    spec:
      containers:
        - name: greenroom
          ports:
            - {name: metrics, containerPort: 9090}
          env:
            - name: GREENROOM_INTERNAL_KEY
              valueFrom:
                secretKeyRef: {name: greenroom, key: internal-key}
