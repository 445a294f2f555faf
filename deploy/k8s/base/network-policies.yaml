apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: greenroom-closed
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: greenroom}
  policyTypes: [Ingress]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: greenroom-api
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: greenroom, app.kubernetes.io/component: gateway}
  policyTypes: [Ingress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels: {greenroom-api: allowed}
        - podSelector:
            matchLabels: {app.kubernetes.io/name: greenroom, app.kubernetes.io/component: console}
      ports:
        - {port: 8080}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: greenroom-console
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: greenroom, app.kubernetes.io/component: console}
  policyTypes: [Ingress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels: {greenroom-api: allowed}
      ports:
        - {port: 8080}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: greenroom-internal
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: greenroom}
    matchExpressions:
      - key: app.kubernetes.io/component
        operator: In
        values: [catalog, orchestrator, executor, judge, forecaster]
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: greenroom, app.kubernetes.io/component: gateway}
      ports:
        - {port: 8080}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: greenroom-metrics
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: greenroom}
  policyTypes: [Ingress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels: {greenroom-metrics: allowed}
      ports:
        - {port: 9090}
