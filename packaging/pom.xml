<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>io.jfscsi</groupId>
  <artifactId>image</artifactId>
  <version>dev</version>
  <description>Layers target/dist onto the base that scripts/image.sh assembles</description>

  <properties>
    <top>${project.basedir}/../target</top>
  </properties>

  <build>
    <plugins>
      <plugin>
        <groupId>com.google.cloud.tools</groupId>
        <artifactId>jib-maven-plugin</artifactId>
        <version>3.5.2</version>
        <configuration>
          <from>
            <image>tar://${top}/image-base.tar</image>
          </from>
          <to>
            <image>jfs-csi:dev</image>
          </to>
          <container>
            <entrypoint>/opt/jfs/bin/jfs</entrypoint>
            <environment>
              <PATH>/opt/jfs/bin:/usr/local/bin:/sbin:/bin</PATH>
            </environment>
          </container>
          <extraDirectories>
            <!-- One layer each, from the most stable to the least. -->
            <paths>
              <path>
                <from>${top}/dist/runtime</from>
                <into>/opt/jfs/runtime</into>
              </path>
              <path>
                <from>${top}/dist/lib</from>
                <into>/opt/jfs/lib</into>
                <includes>*.jar</includes>
                <excludes>jfs-client-core-*,mount-pod-*,csi-*</excludes>
              </path>
              <path>
                <from>${top}/dist</from>
                <into>/opt/jfs</into>
                <includes>LICENSE,bin/*,libexec/*,lib/*.classpath,lib/*.aot,lib/jfs-client-core-*,lib/mount-pod-*,lib/csi-*</includes>
              </path>
            </paths>
            <permissions>
              <permission>
                <file>/opt/jfs/{bin/*,libexec/*,runtime/bin/*,runtime/lib/jspawnhelper}</file>
                <mode>755</mode>
              </permission>
            </permissions>
          </extraDirectories>
          <outputPaths>
            <tar>${top}/image.tar</tar>
            <imageId>${top}/image.id</imageId>
          </outputPaths>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
