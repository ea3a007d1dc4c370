# afd on every manager, in place of afd.service. On a manager that has its files from `configure`:
#
#   docker stack deploy -c stack.yml af
#
# etcd stays outside the swarm, so that it does not depend on what it holds.
version: "3.8"

services:
  afd:
    image: ${AF_IMAGE:-af/afd:dev}
    command: [--config, /etc/af/afd.yaml]
    hostname: "{{.Node.Hostname}}"
    # So that it has its swarm node's address, at which services reach it.
    networks: [host]
    volumes:
      - data:/var/lib/af
      - /var/run/docker.sock:/var/run/docker.sock
    configs:
      - {source: settings, target: /etc/af/afd.yaml}
      - {source: etcd-ca, target: /etc/af/etcd/ca.pem}
      - {source: etcd-cert, target: /etc/af/etcd/cert.pem}
    secrets:
      - {source: etcd-key, target: /etc/af/etcd/key.pem, mode: 0400}
    deploy:
      mode: global
      placement:
        constraints: [node.role == manager]
      update_config: {parallelism: 1, delay: 10s, failure_action: rollback}

networks:
  host: {external: true}

volumes:
  data:

configs:
  settings: {file: /etc/af/afd.yaml}
  etcd-ca: {file: /etc/af/etcd/ca.pem}
  etcd-cert: {file: /etc/af/etcd/cert.pem}

secrets:
  etcd-key: {file: /etc/af/etcd/key.pem}
