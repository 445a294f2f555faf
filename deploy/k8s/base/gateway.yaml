apiVersion: apps/v1
kind: Deployment
metadata:
  name: greenroom-gateway
spec:
  selector:
    matchLabels: {app.kubernetes.io/component: gateway}
  template:
    metadata:
      labels: {app.kubernetes.io/component: gateway}
    spec:
      containers:
        - name: greenroom
          args: [service, gateway, --host=0.0.0.0, --port=8080, --metrics-port=9090]
          envFrom:
            - configMapRef: {name: greenroom}
          env:
            - name: GREENROOM_OPERATOR_KEY
              valueFrom:
                secretKeyRef: {name: greenroom, key: operator-key}
            - name: GREENROOM_SECRET_KEYS
              valueFrom:
                secretKeyRef: {name: greenroom, key: secret-keys}
          resources:
            requests: {cpu: 100m, memory: 192Mi}
            limits: {memory: 1Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: greenroom-gateway
spec:
  selector: {app.kubernetes.io/component: gateway}
  ports:
    - {name: http, port: 8080, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: greenroom-gateway
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/component: gateway}
