<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.jfscsi</groupId>
    <artifactId>jfs-csi</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>mount-pod</artifactId>
  <description>FUSE transports, take-over of a live mount, and the jfs command</description>

  <dependencies>
    <dependency>
      <groupId>io.jfscsi</groupId>
      <artifactId>jfs-client-core</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-jdk14</artifactId>
    </dependency>
    <dependency>
      <groupId>io.jfscsi</groupId>
      <artifactId>jfs-client-core</artifactId>
      <version>${project.version}</version>
      <type>test-jar</type>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>com.github.serceman</groupId>
      <artifactId>jnr-fuse</artifactId>
      <version>0.5.8</version>
    </dependency>
  </dependencies>
</project>
