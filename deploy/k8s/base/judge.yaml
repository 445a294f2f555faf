apiVersion: apps/v1
kind: Deployment
metadata:
  name: greenroom-judge
spec:
  selector:
    matchLabels: {app.kubernetes.io/component: judge}
  template:
    metadata:
      labels: {app.kubernetes.io/component: judge}
    spec:
      containers:
        - name: greenroom
          args: [service, judge, --host=0.0.0.0, --port=8080, --metrics-port=9090]
          envFrom:
            - configMapRef: {name: greenroom}
            - secretRef: {name: greenroom-models}
          resources:
            requests: {cpu: 250m, memory: 256Mi}
            limits: {memory: 1Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: greenroom-judge
spec:
  selector: {app.kubernetes.io/component: judge}
  ports:
    - {name: http, port: 8080, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: greenroom-judge
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/component: judge}
