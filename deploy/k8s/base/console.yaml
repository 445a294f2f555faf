apiVersion: apps/v1
kind: Deployment
metadata:
  name: greenroom-console
  # The patches that hand out the other services' keys skip this label.
  labels: {app.kubernetes.io/component: console}
spec:
  selector:
    matchLabels: {app.kubernetes.io/component: console}
  template:
    metadata:
      labels: {app.kubernetes.io/component: console}
    spec:
      containers:
        - name: greenroom
          args: [service, console, --host=0.0.0.0, --port=8080]
          envFrom:
            - configMapRef: {name: greenroom-console}
          env:
            - name: GREENROOM_SESSION_KEY
              valueFrom:
                secretKeyRef: {name: greenroom, key: session-key}
            - name: GREENROOM_OIDC_CLIENT_SECRET
              valueFrom:
                secretKeyRef: {name: greenroom, key: oidc-client-secret, optional: true}
          resources:
            requests: {cpu: 100m, memory: 160Mi}
            limits: {memory: 1Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: greenroom-console
spec:
  selector: {app.kubernetes.io/component: console}
  ports:
    - {name: http, port: 8080, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: greenroom-console
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/component: console}
