# One replica of everything, with a Kafka and a MongoDB of its own.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: greenroom-trial
resources:
  - namespace.yaml
  - ../../base
  - kafka.yaml
  - mongo.yaml
images:
  - {name: greenroom, newTag: 0.1.0}
configMapGenerator:
  - name: greenroom
    behavior: merge
    literals:
      - GREENROOM_KAFKA_URL=kafka:9092
      - GREENROOM_KAFKA_PARTITIONS=2
