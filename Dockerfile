# The layout of './dev build', for a machine with Docker: docker build -t jfs-csi:dev .
FROM maven:3.9-eclipse-temurin-25 AS build
WORKDIR /src
COPY . .
RUN ./dev dist

FROM debian:trixie-slim
RUN apt-get update \
 && apt-get install -y --no-install-recommends ca-certificates \
 && rm -rf /var/lib/apt/lists/*
COPY --from=build /src/target/dist /opt/jfs
ENV PATH=/opt/jfs/bin:$PATH
ENTRYPOINT ["/opt/jfs/bin/jfs"]
