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
      <!-- The plugin reaches no engine or store, and each jar on its class path costs memory. -->
      <exclusions>
        <exclusion>
          <groupId>org.bouncycastle</groupId>
          <artifactId>*</artifactId>
        </exclusion>
        <exclusion>
          <groupId>software.amazon.awssdk</groupId>
          <artifactId>*</artifactId>
        </exclusion>
        <exclusion>
          <groupId>redis.clients</groupId>
          <artifactId>*</artifactId>
        </exclusion>
        <exclusion>
          <groupId>org.xerial</groupId>
          <artifactId>*</artifactId>
        </exclusion>
        <exclusion>
          <groupId>org.postgresql</groupId>
          <artifactId>*</artifactId>
        </exclusion>
        <exclusion>
          <groupId>org.mariadb.jdbc</groupId>
          <artifactId>*</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
  </dependencies>
</project>
