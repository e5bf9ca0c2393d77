<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.jfscsi</groupId>
    <artifactId>jfs-csi</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>csi-node</artifactId>
  <description>Publishing volumes on a node through mount pods</description>

  <dependencies>
    <dependency>
      <groupId>io.jfscsi</groupId>
      <artifactId>csi-common</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>io.jfscsi</groupId>
      <artifactId>jfs-client-core</artifactId>
      <version>${project.version}</version>
    </dependency>
  </dependencies>
</project>
