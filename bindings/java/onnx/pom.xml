<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0"
         xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.ferrule</groupId>
    <artifactId>ferrule-parent</artifactId>
    <version>0.2.0</version>
    <relativePath>../../../pom.xml</relativePath>
  </parent>

  <artifactId>ferrule-onnx</artifactId>
  <name>Ferrule ONNX plug-in</name>
  <description>Loads ONNX models, and calls their operators directly.</description>

  <dependencies>
    <dependency>
      <groupId>dev.ferrule</groupId>
      <artifactId>ferrule</artifactId>
      <version>${project.version}</version>
    </dependency>
  </dependencies>

  <build>
    <sourceDirectory>${project.build.directory}/operators</sourceDirectory>
    <resources>
      <resource>
        <directory>${ferrule.prefix}/lib</directory>
        <targetPath>dev/ferrule/onnx/native/${ferrule.platform}</targetPath>
        <includes>
          <include>libferrule_onnx.so</include>
        </includes>
      </resource>
    </resources>

    <plugins>
      <plugin>
        <groupId>org.codehaus.mojo</groupId>
        <artifactId>exec-maven-plugin</artifactId>
        <executions>
          <execution>
            <id>generate-operators</id>
            <phase>generate-sources</phase>
            <goals>
              <goal>exec</goal>
            </goals>
            <configuration>
              <executable>${ferrule.python}</executable>
              <environmentVariables>
                <PYTHONPATH>${ferrule.prefix}/..</PYTHONPATH>
              </environmentVariables>
              <arguments>
                <argument>-mferrule_generator</argument>
                <argument>gen</argument>
                <argument>${ferrule.prefix}/lib/libferrule_onnx.so</argument>
                <argument>--operators</argument>
                <argument>--lang=java</argument>
                <argument>-o${project.build.sourceDirectory}</argument>
              </arguments>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <configuration>
          <archive>
            <manifestEntries>
              <Automatic-Module-Name>dev.ferrule.onnx</Automatic-Module-Name>
            </manifestEntries>
          </archive>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
