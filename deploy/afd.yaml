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

# Serve topics only, and leave Docker alone.
noReconcile: false
