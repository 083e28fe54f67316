# For spark.kubernetes.executor.podTemplateFile. The two names depend on your cluster.
# The memlock limit comes from the container runtime: see memlock.systemd.conf.
apiVersion: v1
kind: Pod
metadata:
  annotations:
    # A macvlan, IPoIB or SR-IOV network on the RDMA interface. An overlay network can't carry RDMA.
    k8s.v1.cni.cncf.io/networks: rdma-network
spec:
  containers:
    - name: spark-kubernetes-executor
      resources:
        limits:
          # The resource that your RDMA device plugin advertises.
          rdma/hca_shared_devices_a: 1
