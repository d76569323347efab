<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0"
         xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <groupId>dev.ferrule</groupId>
  <artifactId>ferrule-parent</artifactId>
  <version>0.2.0</version>
  <packaging>pom</packaging>
  <name>Ferrule</name>
  <description>Calls C++ libraries and ONNX models from Java, without copying arrays.</description>

  <modules>
    <module>bindings/java/ndarray</module>
    <module>bindings/java/runtime</module>
    <module>bindings/java/onnx</module>
  </modules>

  <properties>
    <maven.compiler.release>17</maven.compiler.release>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <project.build.outputTimestamp>2025-01-01T00:00:00Z</project.build.outputTimestamp>

    <!-- The folder of an installed ferrule Python package, which holds the native build. -->
    <ferrule.prefix>${env.FERRULE_PREFIX}</ferrule.prefix>
    <ferrule.python>python3</ferrule.python>
    <ferrule.platform>linux-x64</ferrule.platform>
    <!-- JUnit tags to leave out. -->
    <excludedGroups>full</excludedGroups>
  </properties>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>org.junit</groupId>
        <artifactId>junit-bom</artifactId>
        <version>5.14.5</version>
        <type>pom</type>
        <scope>import</scope>
      </dependency>
      <dependency>
        <groupId>net.jqwik</groupId>
        <artifactId>jqwik</artifactId>
        <version>1.9.3</version>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <build>
    <pluginManagement>
      <plugins>
        <plugin>
          <artifactId>maven-clean-plugin</artifactId>
          <version>3.5.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-resources-plugin</artifactId>
          <version>3.3.1</version>
          <configuration>
            <!-- An installed library keeps its build's time, which may be older than the last copy. -->
            <overwrite>true</overwrite>
          </configuration>
        </plugin>
        <plugin>
          <artifactId>maven-compiler-plugin</artifactId>
          <version>3.14.1</version>
          <configuration>
            <compilerArgs>
              <arg>-Xlint:all</arg>
              <arg>-Werror</arg>
            </compilerArgs>
          </configuration>
          <executions>
            <execution>
              <id>default-compile</id>
              <configuration>
                <compilerArgs combine.children="append">
                  <arg>-Xdoclint:all/protected</arg>
                  <arg>-Xdoclint/package:-dev.ferrule.internal.*,-dev.ferrule.ndarray.internal</arg>
                </compilerArgs>
              </configuration>
            </execution>
          </executions>
        </plugin>
        <plugin>
          <artifactId>maven-surefire-plugin</artifactId>
          <version>3.5.4</version>
        </plugin>
        <plugin>
          <artifactId>maven-jar-plugin</artifactId>
          <version>3.4.2</version>
        </plugin>
        <plugin>
          <artifactId>maven-install-plugin</artifactId>
          <version>3.1.4</version>
        </plugin>
        <plugin>
          <groupId>org.codehaus.mojo</groupId>
          <artifactId>exec-maven-plugin</artifactId>
          <version>3.6.2</version>
        </plugin>
        <plugin>
          <groupId>org.codehaus.mojo</groupId>
          <artifactId>build-helper-maven-plugin</artifactId>
          <version>3.6.1</version>
        </plugin>
      </plugins>
    </pluginManagement>

    <plugins>
      <plugin>
        <groupId>com.diffplug.spotless</groupId>
        <artifactId>spotless-maven-plugin</artifactId>
        <version>3.5.0</version>
        <inherited>false</inherited>
        <configuration>
          <java>
            <includes>
              <include>bindings/java/**/java/**/*.java</include>
              <include>examples/**/*.java</include>
              <include>tests/**/*.java</include>
            </includes>
            <excludes>
              <exclude>**/target/**</exclude>
              <exclude>tests/generator/golden/**</exclude>
              <exclude>tests/compatibility/releases/**</exclude>
            </excludes>
            <googleJavaFormat>
              <version>1.28.0</version>
            </googleJavaFormat>
          </java>
        </configuration>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <!-- Without an installed Ferrule, pip builds one: it fetches what the native build needs. -->
    <profile>
      <id>bootstrap</id>
      <activation>
        <property>
          <name>!env.FERRULE_PREFIX</name>
        </property>
      </activation>
      <properties>
        <ferrule.prefix>${maven.multiModuleProjectDirectory}/target/python/ferrule</ferrule.prefix>
      </properties>
      <build>
        <plugins>
          <plugin>
            <groupId>org.codehaus.mojo</groupId>
            <artifactId>exec-maven-plugin</artifactId>
            <executions>
              <execution>
                <id>native-build</id>
                <inherited>false</inherited>
                <phase>initialize</phase>
                <goals>
                  <goal>exec</goal>
                </goals>
                <configuration>
                  <executable>${ferrule.python}</executable>
                  <commandlineArgs>-m pip install --quiet --upgrade --target target/python .</commandlineArgs>
                </configuration>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>

    <profile>
      <id>arm64</id>
      <activation>
        <os>
          <arch>aarch64</arch>
        </os>
      </activation>
      <properties>
        <ferrule.platform>linux-arm64</ferrule.platform>
      </properties>
    </profile>

    <!-- The suite needs the fixture modules, which ./dev builds. -->
    <profile>
      <id>tests</id>
      <activation>
        <property>
          <name>env.FERRULE_FIXTURES</name>
        </property>
      </activation>
      <modules>
        <module>tests/java</module>
      </modules>
    </profile>

    <profile>
      <id>full</id>
      <properties>
        <excludedGroups></excludedGroups>
      </properties>
    </profile>
  </profiles>
</project>
