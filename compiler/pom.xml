<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.tosail</groupId>
    <artifactId>tosail-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>compiler</artifactId>
  <description>The library's front door, the stock descriptor and the self-check.</description>

  <dependencies>
    <dependency>
      <groupId>dev.tosail</groupId>
      <artifactId>framework-api</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.tosail</groupId>
      <artifactId>framework-core</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.tosail</groupId>
      <artifactId>operators</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.tosail</groupId>
      <artifactId>torch-frontend</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.tosail</groupId>
      <artifactId>partitioner</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.tosail</groupId>
      <artifactId>tosa-serializer</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.tosail</groupId>
      <artifactId>pte-serializer</artifactId>
    </dependency>
    <dependency>
      <groupId>com.fasterxml.jackson.core</groupId>
      <artifactId>jackson-core</artifactId>
    </dependency>
    <dependency>
      <groupId>org.apache.commons</groupId>
      <artifactId>commons-csv</artifactId>
    </dependency>
    <dependency>
      <groupId>commons-io</groupId>
      <artifactId>commons-io</artifactId>
    </dependency>
    <dependency>
      <groupId>com.twelvemonkeys.imageio</groupId>
      <artifactId>imageio-tiff</artifactId>
      <scope>runtime</scope>
    </dependency>
    <dependency>
      <groupId>com.twelvemonkeys.imageio</groupId>
      <artifactId>imageio-webp</artifactId>
      <scope>runtime</scope>
    </dependency>
  </dependencies>
</project>
