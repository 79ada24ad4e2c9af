# A pod with `runtimeClassName: fcvm` runs in a VM of its own. docs/performance.md says how the overhead was measured.
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata:
  name: fcvm
handler: fcvm
overhead:
  podFixed:
    memory: 256Mi
