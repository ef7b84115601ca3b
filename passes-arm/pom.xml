<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.tosail</groupId>
    <artifactId>tosail-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>passes-arm</artifactId>
  <packaging>pom</packaging>
  <description>The stock passes, a plugin jar each.</description>

  <modules>
    <module>prepare</module>
    <module>quantizer</module>
    <module>argmax</module>
    <module>lowering</module>
    <module>permute-removal</module>
    <module>transpose-propagation</module>
    <module>npu-tuning</module>
    <module>cpu-fallback</module>
  </modules>
</project>
