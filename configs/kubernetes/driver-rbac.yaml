# What a driver with the master k8s:// may do, in one namespace:
#   kubectl apply -n NAMESPACE -f driver-rbac.yaml
# Whoever may create pods can mount any Secret of the namespace, so give jobs one of their own.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: minispark-driver
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: minispark-driver
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [create, get, list, watch, delete, deletecollection]
  - apiGroups: [""]
    resources: [secrets]
    verbs: [create, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: minispark-driver
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: minispark-driver
subjects:
  - kind: ServiceAccount
    name: minispark-driver
