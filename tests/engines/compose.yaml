# Nothing here is for fcvm. The app counts its starts in the database, and the web server shows the count.
version: "2.4"
services:
  database:
    image: localhost/postgres
    environment:
      PGDATA: /var/lib/postgresql/data
    command:
      - sh
      - -ec
      - |
        PATH=$$PATH:$$(echo /usr/lib/postgresql/*/bin)
        [ -d $$PGDATA ] || { initdb --no-sync && echo 'host all all all trust' >>$$PGDATA/pg_hba.conf; }
        exec postgres -h '*' -k /tmp
    stop_signal: SIGINT
    volumes: ["data:/var/lib/postgresql"]
    networks: [back]
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1]
      interval: 2s
      retries: 150
  app:
    image: localhost/postgres
    init: true
    user: root
    command:
      - sh
      - -ec
      - |
        psql -h database -U postgres -qAt -c 'create table if not exists starts ()' \
          -c 'insert into starts default values' -c 'select count(*) from starts' >/pages/index.html
        exec sleep 1d
    volumes: ["pages:/pages"]
    networks: [back]
    depends_on:
      database:
        condition: service_healthy
  web:
    image: 127.0.0.1:5000/busybox:latest
    init: true
    command: [httpd, -f, -h, /pages]
    volumes: ["pages:/pages:ro"]
    ports: ["127.0.0.1:8080:80"]
networks:
  back:
volumes:
  data:
  pages:
