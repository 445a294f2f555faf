apiVersion: apps/v1
kind: Deployment
metadata:
  name: greenroom-executor
spec:
  selector:
    matchLabels: {app.kubernetes.io/component: executor}
  template:
    metadata:
      labels: {app.kubernetes.io/component: executor}
    spec:
      containers:
        - name: greenroom
          args: [service, executor, --host=0.0.0.0, --port=8080, --metrics-port=9090]
          envFrom:
            - configMapRef: {name: greenroom}
            - secretRef: {name: greenroom-models}
          env:
            - name: GREENROOM_SECRET_KEYS
              valueFrom:
                secretKeyRef: {name: greenroom, key: secret-keys}
          resources:
            requests: {cpu: 250m, memory: 256Mi}
            limits: {memory: 2Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: greenroom-executor
spec:
  selector: {app.kubernetes.io/component: executor}
  ports:
    - {name: http, port: 8080, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: greenroom-executor
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/component: executor}
