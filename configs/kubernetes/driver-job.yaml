# A driver in a pod, which starts executor pods of its own. It needs driver-rbac.yaml.
# Replace the image `minispark`, in both places, with the one that you have pushed.
apiVersion: batch/v1
kind: Job
metadata:
  name: minispark-pagerank
spec:
  backoffLimit: 0
  # Deleting the driver's pod deletes whatever it has left.
  ttlSecondsAfterFinished: 3600
  template:
    spec:
      serviceAccountName: minispark-driver
      restartPolicy: Never
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: driver
          image: minispark
          command:
            - minispark-submit
            - --master=k8s://
            - --num-executors=2
            - --conf=spark.kubernetes.container.image=minispark
            - /opt/minispark/examples/pagerank.py
          resources:
            requests: {cpu: 500m, memory: 1Gi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
