<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.jfscsi</groupId>
    <artifactId>jfs-csi</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>csi-common</artifactId>
  <description>The CSI protocol, a volume's settings and the client container</description>

  <dependencies>
    <dependency>
      <groupId>io.jfscsi</groupId>
      <artifactId>jfs-client-core</artifactId>
      <version>${project.version}</version>
    </dependency>
  </dependencies>
</project>
