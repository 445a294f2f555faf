"""The bus: Kafka in a deployment, direct calls on the local stack."""
