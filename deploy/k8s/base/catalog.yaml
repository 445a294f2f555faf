apiVersion: apps/v1
kind: Deployment
metadata:
  name: greenroom-catalog
spec:
  selector:
    matchLabels: {app.kubernetes.io/component: catalog}
  template:
    metadata:
      labels: {app.kubernetes.io/component: catalog}
    spec:
      containers:
        - name: greenroom
          args: [service, catalog, --host=0.0.0.0, --port=8080, --metrics-port=9090]
          envFrom:
            - configMapRef: {name: greenroom}
          resources:
            requests: {cpu: 100m, memory: 192Mi}
            limits: {memory: 1Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: greenroom-catalog
spec:
  selector: {app.kubernetes.io/component: catalog}
  ports:
    - {name: http, port: 8080, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: greenroom-catalog
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/component: catalog}
