<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.annals</groupId>
    <artifactId>annals</artifactId>
    <version>0.1.0</version>
    <relativePath>../../pom.xml</relativePath>
  </parent>

  <artifactId>annals-connect-plugins</artifactId>
  <packaging>pom</packaging>
  <description>Gathers the other projects' Connect plugins for the Connect image and the tests, in target/plugins</description>

  <dependencies>
    <dependency>
      <groupId>io.apicurio</groupId>
      <artifactId>apicurio-registry-utils-converter</artifactId>
      <version>2.6.13.Final</version>
      <exclusions>
        <!-- The worker has these. -->
        <exclusion>
          <groupId>org.apache.kafka</groupId>
          <artifactId>*</artifactId>
        </exclusion>
        <exclusion>
          <groupId>org.slf4j</groupId>
          <artifactId>*</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <executions>
          <execution>
            <id>converter</id>
            <phase>package</phase>
            <goals>
              <goal>copy-dependencies</goal>
            </goals>
            <configuration>
              <includeScope>runtime</includeScope>
              <outputDirectory>${project.build.directory}/plugins/apicurio-converter</outputDirectory>
            </configuration>
          </execution>
          <execution>
            <id>connectors</id>
            <phase>package</phase>
            <goals>
              <goal>unpack</goal>
            </goals>
            <configuration>
              <artifactItems>
                <artifactItem>
                  <groupId>io.debezium</groupId>
                  <artifactId>debezium-connector-postgres</artifactId>
                  <version>${debezium.version}</version>
                  <type>tar.gz</type>
                  <classifier>plugin</classifier>
                </artifactItem>
                <artifactItem>
                  <groupId>io.debezium</groupId>
                  <artifactId>debezium-connector-jdbc</artifactId>
                  <version>${jdbc-sink.version}</version>
                  <type>tar.gz</type>
                  <classifier>plugin</classifier>
                </artifactItem>
              </artifactItems>
              <excludes>**/kafka-clients-*,**/connect-api-*,**/slf4j-*</excludes>
              <outputDirectory>${project.build.directory}/plugins</outputDirectory>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
