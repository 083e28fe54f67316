<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.rdmashuffle</groupId>
    <artifactId>rdma-shuffle</artifactId>
    <version>0.3.0</version>
  </parent>
  <artifactId>rdma-shuffle-mapreduce</artifactId>
  <description>The MapReduce shuffle handler and consumer, with the transport inside.</description>

  <dependencies>
    <dependency>
      <groupId>io.rdmashuffle</groupId>
      <artifactId>rdma-transport</artifactId>
      <version>${project.version}</version>
      <!-- It is inside the jar, so users must not resolve it again. -->
      <optional>true</optional>
    </dependency>
    <dependency>
      <groupId>org.apache.hadoop</groupId>
      <artifactId>hadoop-minicluster</artifactId>
      <version>${hadoop.version}</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-api</artifactId>
      <!-- Hadoop's, which ArchUnit's would replace. -->
      <version>1.7.36</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>io.rdmashuffle</groupId>
      <artifactId>rdma-transport</artifactId>
      <version>${project.version}</version>
      <type>test-jar</type>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <finalName>rdma-shuffle-mapreduce</finalName>
    <plugins>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <configuration>
          <!-- Or a rebuild would shade the last build's jar again. -->
          <forceCreation>true</forceCreation>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-shade-plugin</artifactId>
      </plugin>
      <plugin>
        <artifactId>maven-source-plugin</artifactId>
      </plugin>
      <plugin>
        <artifactId>maven-javadoc-plugin</artifactId>
      </plugin>
    </plugins>
  </build>
</project>
