# From the checkout's root: docker build -f deploy/Dockerfile -t annals:0.1.0 .

FROM maven:3.9-eclipse-temurin-17 AS build
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/root/.m2 \
    mvn --batch-mode --no-transfer-progress -Pecosystem -Dquick=true -Dmaven.test.skip=true package \
 && mv streams-app/target/release/annals-* /opt/annals \
 && mv deploy/connect-plugins/target/plugins /opt/plugins \
 && cd /opt/plugins \
 && jar --extract --file /src/connectors/target/annals-sink-*.zip

# Kafka Connect with Debezium, Apicurio's converter and the Annals sink.
FROM apache/kafka:4.1.2 AS connect
COPY --from=build /opt/plugins /opt/plugins
CMD ["/opt/kafka/bin/connect-distributed.sh", "/etc/connect/worker.properties"]

# RocksDB needs glibc. Its allocator holds on to freed memory unless the arenas are few.
FROM eclipse-temurin:17-jre-noble AS annals
RUN apt-get update \
 && apt-get install --yes --no-install-recommends curl \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --uid 10001 --user-group --no-create-home annals \
 && install --directory --owner annals --group annals --mode 700 /var/lib/annals
COPY --from=build /opt/annals /opt/annals
ENV PATH=/opt/annals/bin:$PATH \
    MALLOC_ARENA_MAX=2 \
    ANNALS_JAVA_OPTS=-XX:MaxRAMPercentage=50
USER 10001:10001
WORKDIR /etc/annals
VOLUME /var/lib/annals
EXPOSE 8080
ENTRYPOINT ["annals"]
CMD ["run"]
