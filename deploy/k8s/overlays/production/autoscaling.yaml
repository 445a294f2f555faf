# A process uses one core at most, so CPU targets are amounts rather than shares of the request.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: greenroom-gateway
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: greenroom-gateway}
  minReplicas: 2
  maxReplicas: 6
  behavior:
    scaleDown: {stabilizationWindowSeconds: 600}
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: AverageValue, averageValue: 600m}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: greenroom-executor
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: greenroom-executor}
  minReplicas: 2
  maxReplicas: 12
  behavior:
    scaleDown: {stabilizationWindowSeconds: 600}
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: AverageValue, averageValue: 600m}
    - type: External
      external:
        metric:
          name: greenroom_jobs_waiting
          selector:
            matchLabels: {service: executor}
        target: {type: AverageValue, averageValue: "200"}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: greenroom-judge
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: greenroom-judge}
  minReplicas: 2
  maxReplicas: 12
  behavior:
    scaleDown: {stabilizationWindowSeconds: 600}
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: AverageValue, averageValue: 600m}
    - type: External
      external:
        metric:
          name: greenroom_jobs_waiting
          selector:
            matchLabels: {service: judge}
        target: {type: AverageValue, averageValue: "200"}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: greenroom-forecaster
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: greenroom-forecaster}
  minReplicas: 2
  maxReplicas: 4
  behavior:
    scaleDown: {stabilizationWindowSeconds: 600}
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: AverageValue, averageValue: 600m}
    - type: External
      external:
        metric:
          name: greenroom_jobs_waiting
          selector:
            matchLabels: {service: forecaster}
        target: {type: AverageValue, averageValue: "2"}
