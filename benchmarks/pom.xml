<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.annals</groupId>
    <artifactId>annals</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>annals-benchmarks</artifactId>
  <description>Measures the released program on real servers. Not shipped.</description>

  <dependencies>
    <dependency>
      <groupId>io.annals</groupId>
      <artifactId>annals-streams-app</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>com.tngtech.archunit</groupId>
      <artifactId>archunit</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <executions>
          <!-- In no phase: benchmarks/run asks for it when it needs these. -->
          <execution>
            <id>others</id>
            <configuration>
              <artifactItems>
                <artifactItem>
                  <groupId>io.debezium</groupId>
                  <artifactId>debezium-connector-jdbc</artifactId>
                  <version>${jdbc-sink.version}</version>
                  <type>tar.gz</type>
                  <classifier>plugin</classifier>
                  <excludes>**/kafka-clients-*,**/connect-api-*,**/slf4j-*</excludes>
                  <outputDirectory>${project.build.directory}/others/plugins</outputDirectory>
                </artifactItem>
                <artifactItem>
                  <groupId>io.apicurio</groupId>
                  <artifactId>apicurio-registry-app</artifactId>
                  <version>${registry.version}</version>
                  <type>tar.gz</type>
                  <classifier>all</classifier>
                  <outputDirectory>${project.build.directory}/others/registry</outputDirectory>
                </artifactItem>
              </artifactItems>
              <markersDirectory>${project.build.directory}/others</markersDirectory>
            </configuration>
          </execution>
          <execution>
            <id>driver</id>
            <configuration>
              <artifact>com.mysql:mysql-connector-j:${mysql-driver.version}</artifact>
              <stripVersion>true</stripVersion>
              <outputDirectory>${project.build.directory}/others</outputDirectory>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
