apiVersion: apps/v1
kind: Deployment
metadata:
  name: greenroom-forecaster
spec:
  selector:
    matchLabels: {app.kubernetes.io/component: forecaster}
  template:
    metadata:
      labels: {app.kubernetes.io/component: forecaster}
    spec:
      containers:
        - name: greenroom
          args: [service, forecaster, --host=0.0.0.0, --port=8080, --metrics-port=9090]
          envFrom:
            - configMapRef: {name: greenroom}
            - secretRef: {name: greenroom-models}
          resources:
            requests: {cpu: 100m, memory: 512Mi}
            limits: {memory: 2Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: greenroom-forecaster
spec:
  selector: {app.kubernetes.io/component: forecaster}
  ports:
    - {name: http, port: 8080, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: greenroom-forecaster
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/component: forecaster}
