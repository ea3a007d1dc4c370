# afd --config afd.yaml. Flags win over this file, and an unknown key is an error.

# Holds the topics, the admin's token and afd's keys. One afd at a time uses it.
dataDir: /var/lib/af

# afd also listens on its swarm node's address. Only loopback may use plain HTTP.
listen: 127.0.0.1:7480

# Where containers reach afd, if not at its swarm node's address.
# advertise: af.example:7480

# More names for the certificate that afd makes itself.
# tlsNames: [af.example]

# Or a certificate of yours, and the authority that containers are to trust.
# tlsCert: /etc/af/cert.pem
# tlsKey: /etc/af/key.pem
# tlsCa: /etc/af/ca.pem

# Of one value, and of all topics together. They are held in memory.
maxValueSize: 1M
maxDataSize: 4G

# A swarm manager. Without this key: DOCKER_HOST, else the local socket.
# dockerHost: unix:///var/run/docker.sock

# Keep the IL in etcd, and serve it together with other nodes. List the nearest member first.
# etcd: [https://10.0.0.1:2379, https://10.0.0.2:2379, https://10.0.0.3:2379]
# etcdPrefix: /af/
# etcdCa: /etc/af/etcd-ca.pem
# etcdCert: /etc/af/etcd-cert.pem
# etcdKey: /etc/af/etcd-key.pem
# etcdUser: af
# etcdPasswordFile: /etc/af/etcd-password

# How afctl cluster shows this node. Without this key: the host's name.
# nodeName: manager1

# text or json; and debug, info, warning or error.
logFormat: text
logLevel: info

# Serve topics only, and leave Docker alone.
noReconcile: false
