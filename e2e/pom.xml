<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.jfscsi</groupId>
    <artifactId>jfs-csi</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>e2e</artifactId>
  <description>Tests and benchmarks on real mounts and a real cluster</description>

  <dependencies>
    <dependency>
      <groupId>io.jfscsi</groupId>
      <artifactId>mount-pod</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.jfscsi</groupId>
      <artifactId>csi-controller</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.jfscsi</groupId>
      <artifactId>csi-node</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.jfscsi</groupId>
      <artifactId>jfs-client-core</artifactId>
      <version>${project.version}</version>
      <type>test-jar</type>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>com.tngtech.archunit</groupId>
      <artifactId>archunit</artifactId>
      <version>1.5.1</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.testcontainers</groupId>
      <artifactId>testcontainers</artifactId>
      <version>2.0.5</version>
      <scope>test</scope>
      <exclusions>
        <!-- It would displace the newer one that fabric8's Jackson needs. -->
        <exclusion>
          <groupId>com.fasterxml.jackson.core</groupId>
          <artifactId>jackson-annotations</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
  </dependencies>
</project>
