# /etc/af/afd.yaml of a cluster, the same on every machine. A node is named after its host.
dataDir: /var/lib/af
listen: 0.0.0.0:7480

etcd: [@CLIENT_URLS@]
etcdCa: /etc/af/etcd/ca.pem
etcdCert: /etc/af/etcd/cert.pem
etcdKey: /etc/af/etcd/key.pem

# A third of etcd's quota at most, which also holds the log and a second checkpoint.
maxDataSize: 2G
