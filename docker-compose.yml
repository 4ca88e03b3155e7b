# Set TERMSIFT_API_KEY and POSTGRES_PASSWORD, then: docker compose up --build

x-termsift: &termsift
  build: .
  restart: unless-stopped
  init: true
  stop_grace_period: 70s
  depends_on:
    database:
      condition: service_healthy
  environment:
    TERMSIFT_API_KEY: ${TERMSIFT_API_KEY:?set it to a long random string}
    TERMSIFT_DATABASE_URL: postgresql://termsift@database:5432/termsift
    # Apart from the URL, where some characters would need escaping.
    PGPASSWORD: ${POSTGRES_PASSWORD:?set it to a long random string}

services:
  database:
    image: postgres:17.6-bookworm
    restart: unless-stopped
    environment:
      POSTGRES_USER: termsift
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it to a long random string}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: ["CMD", "pg_isready", "--host=127.0.0.1", "--username=termsift"]
      interval: 5s
      retries: 12

  api:
    <<: *termsift
    command: ["serve"]
    ports:
      - "127.0.0.1:8000:8000"

  worker:
    <<: *termsift
    command: ["worker"]
    healthcheck:
      disable: true # It opens no port.

volumes:
  database:
