# A network, a config, a migration job and a service that waits for it. The image is the one that
# scripts/run makes: afctl apply -f specs/shop.yaml --stack shop --prune
Kind: Network
Name: shop_back
---
Kind: Config
Name: shop_page
Text: Welcome
---
Name: shop_migrate
ContainerSpec:
  Image: localhost/af-hello:dev
  Args: [echo, migrated]
Mode: {ReplicatedJob: {}}
---
Name: shop_web
DependsOn: [shop_migrate]
ContainerSpec:
  Image: localhost/af-hello:dev
  Args: [httpd, -f, -h, /www]
  Configs: [{ConfigName: shop_page, File: {Name: /www/index.html}}]
  Healthcheck: {Test: [CMD, wget, -qO-, "http://127.0.0.1"], Interval: 1s}
  StopGracePeriod: 1s
Networks: [shop_back]
EndpointSpec: {Mode: dnsrr}
Mode: {Replicated: {Replicas: 2}}
