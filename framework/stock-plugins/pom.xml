<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.tosail</groupId>
    <artifactId>tosail-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
    <relativePath>../../pom.xml</relativePath>
  </parent>

  <artifactId>stock-plugins</artifactId>
  <packaging>pom</packaging>
  <description>Gathers the stock plugins, for the command and for library users.</description>

  <dependencies>
    <dependency>
      <groupId>dev.tosail</groupId>
      <artifactId>prepare</artifactId>
      <scope>runtime</scope>
    </dependency>
    <dependency>
      <groupId>dev.tosail</groupId>
      <artifactId>quantizer</artifactId>
      <scope>runtime</scope>
    </dependency>
    <dependency>
      <groupId>dev.tosail</groupId>
      <artifactId>argmax</artifactId>
      <scope>runtime</scope>
    </dependency>
    <dependency>
      <groupId>dev.tosail</groupId>
      <artifactId>lowering</artifactId>
      <scope>runtime</scope>
    </dependency>
    <dependency>
      <groupId>dev.tosail</groupId>
      <artifactId>permute-removal</artifactId>
      <scope>runtime</scope>
    </dependency>
    <dependency>
      <groupId>dev.tosail</groupId>
      <artifactId>transpose-propagation</artifactId>
      <scope>runtime</scope>
    </dependency>
    <dependency>
      <groupId>dev.tosail</groupId>
      <artifactId>npu-tuning</artifactId>
      <scope>runtime</scope>
    </dependency>
    <dependency>
      <groupId>dev.tosail</groupId>
      <artifactId>cpu-fallback</artifactId>
      <scope>runtime</scope>
    </dependency>
    <dependency>
      <groupId>dev.tosail</groupId>
      <artifactId>ethosu-backend</artifactId>
      <scope>runtime</scope>
    </dependency>
    <dependency>
      <groupId>dev.tosail</groupId>
      <artifactId>vgf-backend</artifactId>
      <scope>runtime</scope>
    </dependency>
  </dependencies>
</project>
