apiVersion: batch/v1
kind: Job
metadata:
  name: greenroom-prepare
spec:
  backoffLimit: 10
  # A job cannot be changed, so it makes way for the next release's.
  ttlSecondsAfterFinished: 300
  template:
    metadata:
      labels: {app.kubernetes.io/component: prepare}
    spec:
      restartPolicy: Never
      containers:
        - name: greenroom
          args: [admin, prepare]
          envFrom:
            - configMapRef: {name: greenroom}
          resources:
            requests: {cpu: 100m, memory: 256Mi}
            limits: {memory: 1Gi}
