# Enough for a config that reads only pools. For any other, or for `watch`, run `kubecast rbac`.
apiVersion: v1
kind: Namespace
metadata:
  name: kubecast
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: kubecast
  namespace: kubecast
  labels:
    app.kubernetes.io/name: kubecast
    app.kubernetes.io/instance: kubecast
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kubecast
  labels:
    app.kubernetes.io/name: kubecast
    app.kubernetes.io/instance: kubecast
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list]
  # the cluster's identity
  - apiGroups: [""]
    resources: [namespaces]
    resourceNames: [kube-system]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: kubecast
  labels:
    app.kubernetes.io/name: kubecast
    app.kubernetes.io/instance: kubecast
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: kubecast
subjects:
  - kind: ServiceAccount
    name: kubecast
    namespace: kubecast
