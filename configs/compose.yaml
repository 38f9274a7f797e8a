# A standalone cluster on one Docker host. From this folder:
#   docker compose up --detach --build
#   docker compose run --rm submit /opt/minispark/examples/pagerank.py
# No port is published. The master creates the credential, in a volume that only these share.
name: minispark

x-common: &common
  image: minispark
  pull_policy: never
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  volumes:
    - credential:/home/minispark/.minispark:ro

services:
  master:
    <<: *common
    build:
      context: ..
      dockerfile: configs/Dockerfile
    command: [minispark-master, --host, 0.0.0.0]
    restart: unless-stopped
    volumes:
      - credential:/home/minispark/.minispark

  worker:
    <<: *common
    command: [minispark-worker, "spark://master:7077", --cores, "2", --memory, 2g]
    depends_on: [master]
    restart: unless-stopped
    # Longer than the worker's own 30 seconds for running tasks.
    stop_grace_period: 40s
    deploy:
      replicas: 2
      resources:
        limits:
          memory: 3g

  submit:
    <<: *common
    profiles: [submit]
    entrypoint: [minispark-submit, --master, "spark://master:7077"]
    depends_on: [master]

volumes:
  credential:
