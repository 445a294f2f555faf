apiVersion: apps/v1
kind: Deployment
metadata:
  name: greenroom-orchestrator
spec:
  selector:
    matchLabels: {app.kubernetes.io/component: orchestrator}
  template:
    metadata:
      labels: {app.kubernetes.io/component: orchestrator}
    spec:
      containers:
        - name: greenroom
          args: [service, orchestrator, --host=0.0.0.0, --port=8080, --metrics-port=9090]
          envFrom:
            - configMapRef: {name: greenroom}
          env:
            - name: GREENROOM_SECRET_KEYS
              valueFrom:
                secretKeyRef: {name: greenroom, key: secret-keys}
          resources:
            requests: {cpu: 250m, memory: 256Mi}
            limits: {memory: 1Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: greenroom-orchestrator
spec:
  selector: {app.kubernetes.io/component: orchestrator}
  ports:
    - {name: http, port: 8080, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: greenroom-orchestrator
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/component: orchestrator}
