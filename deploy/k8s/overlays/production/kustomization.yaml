# Two replicas or more of everything, on your Kafka and your MongoDB replica set.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: greenroom
resources:
  - namespace.yaml
  - ../../base
  - autoscaling.yaml
images:
  - {name: greenroom, newTag: 0.1.0}
# The others have none, so that applying this does not undo the autoscaler's choice.
replicas:
  - {name: greenroom-catalog, count: 2}
  - {name: greenroom-orchestrator, count: 2}
  - {name: greenroom-console, count: 2}
patches:
  - path: kafka-credentials.yaml
    target: {kind: Deployment|Job, labelSelector: app.kubernetes.io/component!=console}
configMapGenerator:
  - name: greenroom
    behavior: merge
    literals:
      - GREENROOM_KAFKA_URL=kafka.example.com:9093
      - GREENROOM_KAFKA_PARTITIONS=12
      - GREENROOM_KAFKA_REPLICAS=3
      - GREENROOM_KAFKA_TLS=true
      - GREENROOM_KAFKA_CA_FILE=/etc/greenroom/kafka/ca.crt
      - GREENROOM_KAFKA_SASL_MECHANISM=SCRAM-SHA-512
