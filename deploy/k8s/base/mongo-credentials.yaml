apiVersion: apps/v1
kind: Deployment
metadata:
  name: mongo-credentials
spec:
  template:
    spec:
      containers:
        - name: greenroom
          env:
            - name: GREENROOM_MONGO_URL
              valueFrom:
                secretKeyRef: {name: greenroom, key: mongo-url}
