apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
labels:
  - pairs: {app.kubernetes.io/name: greenroom}
    includeSelectors: true
resources:
  - gateway.yaml
  - catalog.yaml
  - orchestrator.yaml
  - executor.yaml
  - judge.yaml
  - forecaster.yaml
  - console.yaml
  - prepare.yaml
  - network-policies.yaml
patches:
  - path: every-pod.yaml
    target: {kind: Deployment|Job}
  - path: every-service.yaml
    target: {kind: Deployment}
  - path: every-backend.yaml
    target: {kind: Deployment, labelSelector: app.kubernetes.io/component!=console}
  - path: mongo-credentials.yaml
    target: {kind: Deployment|Job, labelSelector: app.kubernetes.io/component!=console}
configMapGenerator:
  - name: greenroom
    literals:
      # terminationGracePeriodSeconds, in every-service.yaml, must stay above this.
      - GREENROOM_DRAIN_SECONDS=150
  # Empty until an overlay adds single sign-on.
  - name: greenroom-console
