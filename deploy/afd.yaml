# afd --config afd.yaml. Flags win over this file, and an unknown key is an error.

# Holds il.db, admin.token and secret.key. One afd at a time uses it.
dataDir: /var/lib/af

# Any address but loopback needs tlsCert and tlsKey.
listen: 127.0.0.1:7480
# tlsCert: /etc/af/cert.pem
# tlsKey: /etc/af/key.pem

# A swarm manager. Without this key: DOCKER_HOST, else the local socket.
# dockerHost: unix:///var/run/docker.sock

# Serve topics only, and leave Docker alone.
noReconcile: false
