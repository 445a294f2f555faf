apiVersion: apps/v1
kind: Deployment
metadata:
  name: kafka-credentials
spec:
  template:
    spec:
      containers:
        - name: greenroom
          env:
            - name: GREENROOM_KAFKA_USERNAME
              valueFrom:
                secretKeyRef: {name: greenroom-kafka, key: username}
            - name: GREENROOM_KAFKA_PASSWORD
              valueFrom:
                secretKeyRef: {name: greenroom-kafka, key: password}
          volumeMounts:
            - {name: kafka-authority, mountPath: /etc/greenroom/kafka, readOnly: true}
      volumes:
        - name: kafka-authority
          secret:
            secretName: greenroom-kafka
            items:
              - {key: ca.crt, path: ca.crt}
