# docker compose up -d, and then: docker compose exec weft cat /data/token
name: weft

services:
  weft:
    build:
      context: ..
      dockerfile: docker/Dockerfile
    image: weft
    environment:
      # Only this machine reaches the ports below. Use TLS before publishing them more widely.
      WEFT_ALLOW_CLEARTEXT: "1"
      WEFT_BACKUP_DIR: /backups
    ports:
      - 127.0.0.1:50051:50051
      - 127.0.0.1:8080:8080
    volumes:
      - data:/data
      # Best made a folder on another disk, which user 10001 may write to.
      - backups:/backups
      # Large JPEG and PNG scenes are unpacked here, so it is a volume and not memory.
      - scratch:/tmp
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped

volumes:
  data:
  backups:
  scratch:
