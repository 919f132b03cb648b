# docker compose -f docker-compose.yml -f deploy/compose.conversations.yml up --build --detach
services:
  worker:
    environment: &conversations
      FORDO_CONVERSATIONS: "true"
      FORDO_TASK: parcel
      # Passed on if it is set.
      FORDO_KEY_SECRET:
      # The conversations that outgrow memory go here, since /tmp is memory too. Kafka keeps the lasting copy.
      TMPDIR: /var/tmp
    volumes: [/var/tmp]
  console:
    environment: *conversations
  gateway:
    environment:
      FORDO_KEY_SECRET:
