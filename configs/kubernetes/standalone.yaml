# A standalone cluster in one namespace. docs/kubernetes.md has the commands, and says how to make
# the Secret `minispark-credential`. Replace the image `minispark` with the one that you have pushed.
apiVersion: v1
kind: Service
metadata:
  name: minispark-master
spec:
  # The name gives the pod's own address, and nothing is exposed outside the cluster.
  clusterIP: None
  selector: {app.kubernetes.io/name: minispark, app.kubernetes.io/component: master}
  ports:
    - {name: rpc, port: 7077}
---
# Only pods with this label can call the cluster's pods. Give it to the pods of your drivers.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: minispark
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: minispark}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: minispark}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: minispark-master
spec:
  replicas: 1
  # Two masters would each give out the same workers' cores.
  strategy: {type: Recreate}
  selector:
    matchLabels: {app.kubernetes.io/name: minispark, app.kubernetes.io/component: master}
  template:
    metadata:
      labels: {app.kubernetes.io/name: minispark, app.kubernetes.io/component: master}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      initContainers:
        # A mounted Secret belongs to root, and minispark wants a file that only its owner can open.
        - name: credential
          image: minispark
          command: [install, -m, "600", /secret/credential, /private/credential]
          resources:
            limits: {cpu: 100m, memory: 32Mi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: secret, mountPath: /secret, readOnly: true}
            - {name: private, mountPath: /private}
      containers:
        - name: master
          image: minispark
          command: [minispark-master, --host, 0.0.0.0]
          env:
            - {name: MINISPARK_CREDENTIAL, value: /private/credential}
          resources:
            requests: {cpu: 250m, memory: 1Gi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: private, mountPath: /private, readOnly: true}
            - {name: scratch, mountPath: /tmp}
      volumes:
        - name: secret
          secret: {secretName: minispark-credential, defaultMode: 0440}
        - name: private
          emptyDir: {medium: Memory}
        - name: scratch
          emptyDir: {}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: minispark-worker
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: minispark, app.kubernetes.io/component: worker}
  template:
    metadata:
      labels: {app.kubernetes.io/name: minispark, app.kubernetes.io/component: worker}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      # Longer than the worker's own 30 seconds for running tasks.
      terminationGracePeriodSeconds: 40
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      initContainers:
        # A mounted Secret belongs to root, and minispark wants a file that only its owner can open.
        - name: credential
          image: minispark
          command: [install, -m, "600", /secret/credential, /private/credential]
          resources:
            limits: {cpu: 100m, memory: 32Mi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: secret, mountPath: /secret, readOnly: true}
            - {name: private, mountPath: /private}
      containers:
        - name: worker
          image: minispark
          command: [minispark-worker, "spark://minispark-master:7077", --cores, "2", --memory, 4g]
          env:
            - {name: MINISPARK_CREDENTIAL, value: /private/credential}
          resources:
            requests: {cpu: "2", memory: 6Gi}
            limits: {memory: 6Gi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: private, mountPath: /private, readOnly: true}
            - {name: scratch, mountPath: /tmp}
      volumes:
        - name: secret
          secret: {secretName: minispark-credential, defaultMode: 0440}
        - name: private
          emptyDir: {medium: Memory}
        - name: scratch
          emptyDir: {}
